#include "common/import/import_file.h"

#include <unistd.h>

#include <algorithm>
#include <boost/algorithm/string/trim.hpp>
#include <cctype>
#include <cstdio>
#include <cstring>
#include <memory>
#include <utility>

#include "common/error.h"
#include "common/text/units.h"
#include "common/text/words.h"

namespace benchd {
namespace {

using OpenFile = std::shared_ptr<std::FILE>;

[[noreturn]] void fail_to_read(const std::string& name) {
  fail(ErrorKind::invalid_input, "cannot read {}: {}", name, std::strerror(errno));
}

OpenFile own_file(std::FILE* file, const std::string& name) {
  if (file == nullptr) {
    fail_to_read(name);
  }
  return {file, std::fclose};
}

// From `offset` on, or with none from where the file stands.
Chunks file_chunks(const OpenFile& file, const std::string& name, std::optional<off_t> offset) {
  constexpr std::size_t chunk_bytes = std::size_t{64} << 10;
  return [file, name, offset, chunk = std::string(chunk_bytes, '\0')]() mutable {
    if (offset && ::fseeko(file.get(), *offset, SEEK_SET) != 0) {
      fail_to_read(name);
    }
    const std::size_t count = std::fread(chunk.data(), 1, chunk.size(), file.get());
    if (std::ferror(file.get()) != 0) {
      fail_to_read(name);
    }
    if (offset) {
      *offset += static_cast<off_t>(count);
    }
    return std::string_view(chunk.data(), count);
  };
}

// A packed file is read more than once, which a pipe does not allow.
OpenFile temporary_copy(std::string_view start, const Chunks& rest, const std::string& name) {
  const std::string what = name + " through a temporary file";
  OpenFile copy = own_file(std::tmpfile(), what);
  for (std::string_view chunk = start; !chunk.empty(); chunk = rest()) {
    if (std::fwrite(chunk.data(), 1, chunk.size(), copy.get()) != chunk.size()) {
      fail_to_read(what);
    }
  }
  return copy;
}

}  // namespace

ImportFile::ImportFile(const std::string& path)
    : name_(path == "-" ? "standard input" : valid_utf8(path)) {
  OpenFile file = own_file(
      path == "-" ? ::fdopen(::dup(STDIN_FILENO), "rb") : std::fopen(path.c_str(), "rbe"), name_);
  const bool can_rewind = ::ftello(file.get()) == 0;
  chunks_ = file_chunks(file, name_, std::nullopt);
  buffer_ = chunks_();
  if (is_packed(buffer_)) {
    if (!can_rewind) {
      file = temporary_copy(buffer_, chunks_, name_);
    }
    const ChunkedFile contents =
        unpack({name_, [file, name = name_] { return file_chunks(file, name, 0); }},
               {.most_bytes = std::uint64_t{16} << 30});
    name_ = contents.name;
    chunks_ = contents.open();
    buffer_.clear();
  }
  refuse_binary();
  skip_byte_order_mark();
}

ImportFile::ImportFile(std::string name, std::string text)
    : name_(std::move(name)), buffer_(std::move(text)) {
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
  buffer_.erase(0, std::exchange(position_, 0));
  const std::string_view chunk = chunks_();
  buffer_ += chunk;
  if (chunk.empty()) {
    chunks_ = nullptr;
  }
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
  constexpr std::size_t least_ahead = 4096;
  while (chunks_ && buffer_.size() - position_ < least_ahead) {
    fill();
  }
  return std::string_view(buffer_).substr(position_);
}

char ImportFile::take() {
  const char letter = buffer_[position_++];
  line_ += std::exchange(at_line_start_, letter == '\n') ? 1 : 0;
  return letter;
}

bool ImportFile::skip_blanks() {
  while (!ahead().empty() && std::isspace(static_cast<unsigned char>(ahead()[0])) != 0) {
    take();
  }
  return !ahead().empty();
}

std::optional<std::string> ImportFile::take_line() {
  constexpr std::size_t max_line_bytes = std::size_t{8} << 20;
  std::string text;
  while (text.empty() && !ahead().empty()) {
    text += take();
    while (!at_line_start_ && !ahead().empty()) {
      const std::string_view rest = ahead();
      const std::string_view piece = rest.substr(0, std::max<std::size_t>(rest.find('\n'), 1));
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
