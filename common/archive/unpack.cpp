#include "common/archive/unpack.h"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/format.h>

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/case_conv.hpp>
#include <clocale>
#include <exception>
#include <filesystem>
#include <memory>
#include <optional>

#include "common/error.h"
#include "common/text/units.h"
#include "common/text/words.h"

namespace benchd {
namespace {

constexpr std::size_t unpacked_chunk_bytes = std::size_t{64} << 10;

enum class Packing : std::uint8_t { none, gzip, compressed, archive };

Packing packing_of(std::string_view start) {
  const auto has = [&](std::size_t offset, std::string_view magic) {
    return start.size() > offset && start.substr(offset).starts_with(magic);
  };
  if (has(0, "\x1f\x8b")) {
    return Packing::gzip;
  }
  // bzip2, xz, zstd, and the frame with which pzstd begins.
  if ((has(0, "BZh") && (has(4, "1AY&SY") || has(4, "\x17rE8P"))) || has(0, "\3757zXZ") ||
      has(0, "\x28\xb5\x2f\xfd") || has(0, "P*M\x18")) {
    return Packing::compressed;
  }
  constexpr std::size_t tar_magic_offset = 257;
  const bool is_tar = has(tar_magic_offset, "ustar") && start.find('\0') < tar_magic_offset;
  return is_tar || has(0, "PK\3\4") || has(0, "PK\5\6") ? Packing::archive : Packing::none;
}

Packing packing_of(const ChunkedFile& file) {
  constexpr std::size_t inspected = 512;
  const Chunks next = file.open();
  std::string start;
  for (std::string_view chunk; start.size() < inspected && !(chunk = next()).empty();) {
    start += chunk.substr(0, inspected);
  }
  return packing_of(start);
}

// libarchive ignores gzip's checksums, and so would turn a damaged file into other numbers.
class Gunzip {
 public:
  explicit Gunzip(const ChunkedFile& file) : name_(file.name), source_(file.open()) {
    if (inflateInit2(&stream_, 16 + MAX_WBITS) != Z_OK) {
      fail(ErrorKind::internal, "zlib could not be started");
    }
  }
  Gunzip(const Gunzip&) = delete;
  Gunzip& operator=(const Gunzip&) = delete;
  ~Gunzip() { inflateEnd(&stream_); }

  std::string_view next() {
    stream_.next_out = reinterpret_cast<Bytef*>(chunk_.data());
    stream_.avail_out = static_cast<uInt>(chunk_.size());
    while (stream_.avail_out > 0 && has_more()) {
      stream_.next_in = reinterpret_cast<const Bytef*>(unread_.data());
      stream_.avail_in = static_cast<uInt>(std::min(unread_.size(), unpacked_chunk_bytes));
      const uInt offered = stream_.avail_in;
      const int status = inflate(&stream_, Z_NO_FLUSH);
      if (status != Z_OK && status != Z_STREAM_END) {
        fail(ErrorKind::invalid_input, "{}: the gzip file is {}", name_,
             status == Z_BUF_ERROR ? "cut short" : "damaged");
      }
      unread_.remove_prefix(offered - stream_.avail_in);
      within_member_ = status != Z_STREAM_END;
      if (!within_member_) {
        inflateReset(&stream_);  // bgzip and cat write several members
      }
    }
    return {chunk_.data(), chunk_.size() - stream_.avail_out};
  }

 private:
  // Passes over padding, as from a tape or from dd.
  bool has_more() {
    while (!unread_.empty() || !(unread_ = source_()).empty()) {
      if (within_member_ || unread_.front() != '\0') {
        return true;
      }
      unread_.remove_prefix(1);
    }
    return within_member_;
  }

  std::string name_;
  Chunks source_;
  std::string_view unread_;
  z_stream stream_{};
  bool within_member_ = false;
  std::string chunk_ = std::string(unpacked_chunk_bytes, '\0');
};

// A compressed file is an archive of one member.
class ArchiveReader {
 public:
  ArchiveReader(const ChunkedFile& file, Packing packing) : name_(file.name), source_(file.open()) {
    if (packing == Packing::archive) {
      archive_read_support_format_tar(handle_.get());
      archive_read_support_format_zip_streamable(handle_.get());
    } else {
      archive_read_support_filter_bzip2(handle_.get());
      archive_read_support_filter_xz(handle_.get());
      archive_read_support_filter_zstd(handle_.get());
      archive_read_support_format_raw(handle_.get());
      archive_read_support_format_empty(handle_.get());
    }
    if (archive_read_open(handle_.get(), this, nullptr, supply, nullptr) != ARCHIVE_OK) {
      refuse();
    }
  }

  // The name of the next that is a file.
  std::optional<std::string> next_member() {
    // In the C locale, libarchive drops a name that is not ASCII.
    static auto* const utf8 = ::newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    for (;;) {
      archive_entry* entry = nullptr;
      auto* const usual = ::uselocale(utf8);
      const int status = archive_read_next_header(handle_.get(), &entry);
      const char* name =
          status == ARCHIVE_OK || status == ARCHIVE_WARN ? archive_entry_pathname(entry) : nullptr;
      ::uselocale(usual);
      within_member_ = status != ARCHIVE_EOF;
      if (status == ARCHIVE_EOF) {
        return std::nullopt;
      }
      if (status != ARCHIVE_OK && status != ARCHIVE_WARN) {
        refuse();
      }
      if (archive_entry_filetype(entry) == AE_IFREG) {
        return name == nullptr ? "?" : name;
      }
    }
  }

  std::string_view next() {
    const la_ssize_t count =
        within_member_ ? archive_read_data(handle_.get(), chunk_.data(), chunk_.size()) : 0;
    if (count < 0 || failure_) {
      refuse();
    }
    within_member_ = count > 0;
    return {chunk_.data(), static_cast<std::size_t>(count)};
  }

  // The checksum of what is around the archive comes at its very end.
  void read_to_end() {
    if (failure_) {
      refuse();
    }
    while (!source_().empty()) {
    }
  }

 private:
  static la_ssize_t supply(archive* /*handle*/, void* reader, const void** bytes) {
    auto& self = *static_cast<ArchiveReader*>(reader);
    try {
      const std::string_view chunk = self.source_();
      *bytes = chunk.data();
      return std::ssize(chunk);
    } catch (...) {
      self.failure_ = std::current_exception();
      return ARCHIVE_FATAL;
    }
  }

  [[noreturn]] void refuse() const {
    if (failure_) {
      std::rethrow_exception(failure_);
    }
    const char* cause = archive_error_string(handle_.get());
    fail(ErrorKind::invalid_input, "{}: cannot unpack it; is it damaged or cut short? ({:.200})",
         name_, valid_utf8(cause == nullptr ? "no cause is known" : cause));
  }

  std::string name_;
  Chunks source_;
  // No exception may pass through libarchive.
  std::exception_ptr failure_;
  std::unique_ptr<archive, int (*)(archive*)> handle_{archive_read_new(), archive_read_free};
  bool within_member_ = false;
  std::string chunk_ = std::string(unpacked_chunk_bytes, '\0');
};

struct ArchiveMember {
  std::size_t index;
  // To be shown, and in lower case.
  std::string name;
  std::filesystem::path path;
};

std::vector<ArchiveMember> list_members(const ChunkedFile& file) {
  constexpr std::size_t most_members = 10'000;
  constexpr std::size_t longest_name = 512;
  ArchiveReader reader(file, Packing::archive);
  std::vector<ArchiveMember> members;
  while (const auto member = reader.next_member()) {
    if (members.size() == most_members) {
      fail(ErrorKind::invalid_input, "{}: the archive has over {} files", file.name, most_members);
    }
    std::string name = valid_utf8(member->substr(0, longest_name));
    std::ranges::replace_if(name, [](unsigned char c) { return c < ' '; }, '?');
    members.push_back({members.size(), name, boost::to_lower_copy(name)});
  }
  reader.read_to_end();
  return members;
}

// What people and their systems put beside the data.
bool is_accessory(const std::filesystem::path& path) {
  const std::string name = path.filename();
  constexpr std::array starts{".", "readme", "license", "licence", "copying", "thumbs.db"};
  constexpr std::array endings{".md", ".html", ".pdf", ".png", ".jpg"};
  return std::ranges::any_of(starts, [&](const char* start) { return name.starts_with(start); }) ||
         std::ranges::any_of(endings, [&](const char* ending) { return name.ends_with(ending); });
}

ArchiveMember choose_member(const ChunkedFile& file, const Wanted& wanted) {
  std::vector<ArchiveMember> members = list_members(file);
  const auto prefer = [&](const auto& is_likely) {
    if (std::ranges::any_of(members, is_likely, &ArchiveMember::path)) {
      std::erase_if(members, [&](const ArchiveMember& member) { return !is_likely(member.path); });
    }
  };
  prefer([](const std::filesystem::path& path) { return !is_accessory(path); });
  prefer([&](const std::filesystem::path& path) {
    // The member may be compressed in its turn.
    return std::ranges::count(wanted.extensions, path.extension().native()) > 0 ||
           std::ranges::count(wanted.extensions, path.stem().extension().native()) > 0;
  });
  prefer([&](const std::filesystem::path& path) {
    return !wanted.main_ending.empty() &&
           path.filename() == path.parent_path().filename().string().append(wanted.main_ending);
  });
  if (members.empty()) {
    fail(ErrorKind::invalid_input, "{}: the archive has no files", file.name);
  }
  if (members.size() > 1) {
    constexpr std::size_t most_shown = 20;
    std::string names;
    for (std::size_t i = 0; i < std::min(members.size(), most_shown); ++i) {
      names += fmt::format("{}{:.100}", i == 0 ? "" : ", ", members[i].name);
    }
    fail(ErrorKind::invalid_input,
         "{}: it is not clear which of {} files is meant; unpack one of: {}{}", file.name,
         members.size(), names, members.size() > most_shown ? ", ..." : "");
  }
  return members.front();
}

template <typename Reader>
Chunks chunks_within(std::uint64_t limit, const std::string& name, std::shared_ptr<Reader> reader) {
  return [limit, name, reader = std::move(reader), total = std::uint64_t{0}]() mutable {
    const std::string_view chunk = reader->next();
    total += chunk.size();
    if (total > limit) {
      fail(ErrorKind::invalid_input, "{}: it unpacks to more than the limit of {}", name,
           format_bytes(static_cast<double>(limit)));
    }
    return chunk;
  };
}

ChunkedFile unpack_layer(const ChunkedFile& file, Packing packing, const Wanted& wanted) {
  const std::uint64_t limit = wanted.most_bytes;
  if (packing == Packing::gzip) {
    return {file.name,
            [=] { return chunks_within(limit, file.name, std::make_shared<Gunzip>(file)); }};
  }
  std::string name = file.name;
  std::size_t index = 0;
  if (packing == Packing::archive) {
    const ArchiveMember member = choose_member(file, wanted);
    name += fmt::format("({})", member.name);
    index = member.index;
  }
  return {name, [=] {
            auto reader = std::make_shared<ArchiveReader>(file, packing);
            for (std::size_t i = 0; i <= index; ++i) {
              reader->next_member();
            }
            return chunks_within(limit, file.name, std::move(reader));
          }};
}

}  // namespace

bool is_packed(std::string_view start) { return packing_of(start) != Packing::none; }

ChunkedFile unpack(ChunkedFile file, const Wanted& wanted) {
  constexpr int most_layers = 4;
  for (int layers = 0; layers <= most_layers; ++layers) {
    const Packing packing = packing_of(file);
    if (packing == Packing::none) {
      return file;
    }
    file = unpack_layer(file, packing, wanted);
  }
  fail(ErrorKind::invalid_input, "{}: it is packed more than {} times", file.name, most_layers);
}

}  // namespace benchd
