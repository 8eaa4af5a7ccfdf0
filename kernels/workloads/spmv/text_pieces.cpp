#include "kernels/workloads/spmv/text_pieces.h"

#include <sys/mman.h>

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>

#include "common/error.h"
#include "common/text/units.h"

namespace benchd::spmv {
namespace {

// Longer than any line that the text reader accepts.
constexpr std::size_t piece_bytes = std::size_t{2} << 20;

std::string_view whole_lines(std::string_view text) {
  if (text.size() < piece_bytes) {
    return text;
  }
  text = text.substr(0, piece_bytes);
  // A final CR may be half of a CRLF.
  const std::size_t last = text.find_last_of("\r\n", piece_bytes - (text.back() == '\r' ? 2 : 1));
  return last == std::string_view::npos ? text : text.substr(0, last + 1);
}

}  // namespace

void release_mapped_pages(std::string_view start_of_file) {
  madvise(const_cast<char*>(start_of_file.data()), start_of_file.size(), MADV_DONTNEED);
}

void TextPieces::EndStream::operator()(z_stream_s* stream) const {
  inflateEnd(stream);
  delete stream;
}

TextPieces::TextPieces(const harness::InputFile& file, Release release)
    : file_(file), release_(std::move(release)), unread_(file.bytes) {
  if (unread_.starts_with("\x1f\x8b")) {
    constexpr int gzip_window_bits = 16 + MAX_WBITS;
    stream_.reset(new z_stream{});
    if (inflateInit2(stream_.get(), gzip_window_bits) != Z_OK) {
      fail(ErrorKind::internal, "zlib could not be started");
    }
  }
}

std::uint64_t TextPieces::most_bytes() const {
  constexpr std::uint64_t best_deflate_ratio = 1032;
  return stream_ ? std::min(max_unpacked_bytes, best_deflate_ratio * file_.bytes.size())
                 : file_.bytes.size();
}

std::string_view TextPieces::next() {
  if (release_) {
    release_(file_.bytes.substr(0, file_.bytes.size() - unread_.size()));
  }
  if (!stream_) {
    const std::string_view piece = whole_lines(unread_);
    unread_.remove_prefix(piece.size());
    return piece;
  }
  unpacked_.erase(0, handed_out_);
  while (unpacked_.size() < piece_bytes && (within_member_ || !unread_.empty())) {
    unpack_more();
  }
  const std::string_view piece = whole_lines(unpacked_);
  handed_out_ = piece.size();
  return piece;
}

void TextPieces::unpack_more() {
  constexpr uInt step_bytes = 64 << 10;
  const auto offered = static_cast<uInt>(std::min<std::size_t>(unread_.size(), step_bytes));
  const std::size_t before = unpacked_.size();
  unpacked_.resize(before + step_bytes);
  stream_->next_in = reinterpret_cast<const Bytef*>(unread_.data());
  stream_->avail_in = offered;
  stream_->next_out = reinterpret_cast<Bytef*>(&unpacked_[before]);
  stream_->avail_out = step_bytes;
  const int status = inflate(stream_.get(), Z_NO_FLUSH);
  if (status != Z_OK && status != Z_STREAM_END) {
    fail(ErrorKind::invalid_input, "{}: the gzip file is {}", file_.name,
         status == Z_BUF_ERROR ? "cut short" : "damaged");
  }
  unread_.remove_prefix(offered - stream_->avail_in);
  unpacked_.resize(unpacked_.size() - stream_->avail_out);

  within_member_ = status != Z_STREAM_END;
  if (!within_member_) {
    inflateReset(stream_.get());  // bgzip and cat write several members
    if (unread_.find_first_not_of('\0') == std::string_view::npos) {
      unread_.remove_prefix(unread_.size());  // padding, as from a tape or from dd
    }
  }
  total_unpacked_ += unpacked_.size() - before;
  if (total_unpacked_ > max_unpacked_bytes) {
    fail(ErrorKind::invalid_input, "{}: the gzip file unpacks to more than the limit of {}",
         file_.name, format_bytes(max_unpacked_bytes));
  }
}

}  // namespace benchd::spmv
