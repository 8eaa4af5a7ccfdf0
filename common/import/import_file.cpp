#include "common/import/import_file.h"

#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <boost/algorithm/string/trim.hpp>
#include <cstring>
#include <utility>

#include "common/error.h"
#include "common/text/units.h"
#include "common/text/words.h"

namespace benchd {

ImportFile::ImportFile(const std::string& path)
    : name_(path == "-" ? "standard input" : valid_utf8(path)),
      file_(path == "-" ? ::gzdopen(::dup(STDIN_FILENO), "rb") : ::gzopen(path.c_str(), "rbe"),
            ::gzclose) {
  if (!file_) {
    fail(ErrorKind::invalid_input, "cannot read {}: {}", name_, std::strerror(errno));
  }
  skip_byte_order_mark();
}

ImportFile::ImportFile(std::string name, std::string text)
    : name_(std::move(name)), file_(nullptr, ::gzclose), buffer_(std::move(text)) {
  refuse_binary();
  skip_byte_order_mark();
}

void ImportFile::skip_byte_order_mark() {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (ahead().starts_with(byte_order_mark)) {
    position_ = byte_order_mark.size();
  }
}

void ImportFile::fill() {
  constexpr unsigned chunk_bytes = 64U << 10U;
  buffer_.resize(chunk_bytes);
  position_ = 0;
  const int count = ::gzread(file_.get(), buffer_.data(), chunk_bytes);
  int status = Z_OK;
  ::gzerror(file_.get(), &status);
  if (status != Z_OK) {
    fail(ErrorKind::invalid_input, "cannot read {}: {}", name_,
         status == Z_ERRNO ? std::strerror(errno) : "its gzip data is damaged or cut short");
  }
  buffer_.resize(static_cast<std::size_t>(count));
  refuse_binary();
}

void ImportFile::refuse_binary() {
  if (const std::size_t zero = buffer_.find('\0'); zero != std::string::npos) {
    const auto breaks = std::ranges::count(std::string_view(buffer_).substr(0, zero), '\n');
    line_ += static_cast<std::size_t>(breaks) + (at_line_start_ ? 1 : 0);
    refuse("it is binary or UTF-16, not UTF-8 text");
  }
}

std::string_view ImportFile::ahead() {
  if (file_ && position_ == buffer_.size()) {
    fill();
  }
  return std::string_view(buffer_).substr(position_);
}

char ImportFile::take() {
  const char letter = buffer_[position_++];
  line_ += std::exchange(at_line_start_, letter == '\n') ? 1 : 0;
  return letter;
}

std::optional<std::string> ImportFile::take_line() {
  constexpr std::size_t max_line_bytes = std::size_t{8} << 20;
  std::string text;
  while (text.empty() && !ahead().empty()) {
    text += take();
    while (!at_line_start_ && !ahead().empty()) {
      const std::string_view piece =
          ahead().substr(0, std::max<std::size_t>(ahead().find('\n'), 1));
      text += piece;
      position_ += piece.size();
      at_line_start_ = piece == "\n";
      if (text.size() > max_line_bytes) {
        refuse(
            fmt::format("the line is longer than the limit of {}", format_bytes(max_line_bytes)));
      }
    }
    boost::trim(text);
  }
  return text.empty() ? std::nullopt : std::optional(std::move(text));
}

void ImportFile::refuse(const std::string& cause) const {
  fail(ErrorKind::invalid_input, "{}, line {}: {}", name_, std::max<std::size_t>(line_, 1), cause);
}

}  // namespace benchd
