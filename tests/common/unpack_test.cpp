#include "common/archive/unpack.h"

#include <archive.h>
#include <archive_entry.h>
#include <gmock/gmock.h>

#include "common/error.h"

namespace benchd {
namespace {

using Members = std::vector<std::pair<std::string, std::string>>;
using ArchiveSetting = int (*)(archive*);

std::string pack(const Members& members, ArchiveSetting format,
                 ArchiveSetting filter = archive_write_add_filter_none) {
  std::string bytes(std::size_t{1} << 20, '\0');
  std::size_t used = 0;
  archive* writer = archive_write_new();
  format(writer);
  filter(writer);
  archive_write_set_bytes_in_last_block(writer, 1);
  archive_write_open_memory(writer, bytes.data(), bytes.size(), &used);
  for (const auto& [name, contents] : members) {
    archive_entry* entry = archive_entry_new();
    archive_entry_set_pathname(entry, name.c_str());
    archive_entry_set_filetype(entry, name.ends_with('/') ? AE_IFDIR : AE_IFREG);
    archive_entry_set_size(entry, std::ssize(contents));
    archive_write_header(writer, entry);
    archive_write_data(writer, contents.data(), contents.size());
    archive_entry_free(entry);
  }
  archive_write_free(writer);
  bytes.resize(used);
  return bytes;
}

std::string unpacked(const std::string& bytes, const Wanted& wanted = {}) {
  const auto open = [&]() -> Chunks {
    return [rest = std::string_view(bytes)]() mutable { return std::exchange(rest, {}); };
  };
  const Chunks next = unpack({"f", open}, wanted).open();
  std::string text;
  for (std::string_view chunk = next(); !chunk.empty(); chunk = next()) {
    text += chunk;
  }
  return text;
}

class Unpack : public testing::Test {
 protected:
  Unpack() {
    for (int i = 0; i < 20'000; ++i) {
      text += std::to_string(i * i) + '\n';
    }
    const Members one{{"a.txt", text}};
    for (const ArchiveSetting filter :
         {archive_write_add_filter_gzip, archive_write_add_filter_bzip2,
          archive_write_add_filter_xz, archive_write_add_filter_zstd}) {
      files.push_back(pack(one, archive_write_set_format_raw, filter));
      files.push_back(pack(one, archive_write_set_format_ustar, filter));
    }
    files.push_back(pack(one, archive_write_set_format_ustar));
    files.push_back(pack(one, archive_write_set_format_zip));
    files.push_back(pack({{"a.txt.gz", files[0]}}, archive_write_set_format_zip));
  }

  static auto is_refused(const std::string& words) {
    return testing::ThrowsMessage<Error>(testing::HasSubstr(words));
  }

  std::string text;
  std::vector<std::string> files;
};

TEST_F(Unpack, EveryPackingGivesTheTextAndCountsItsSize) {
  EXPECT_TRUE(unpacked(text) == text);
  for (const std::string& file : files) {
    EXPECT_TRUE(unpacked(file) == text);
    EXPECT_THAT([&] { unpacked(file, {.most_bytes = text.size() - 1}); },
                is_refused("unpacks to more than the limit"));
  }
}

TEST_F(Unpack, AFileThatIsCutShortIsRefused) {
  for (const std::string& file : files) {
    EXPECT_THAT([&] { unpacked(file.substr(0, file.size() / 2)); }, is_refused("cut short"));
  }
}

TEST_F(Unpack, AWrongChecksumIsSeenEvenBehindAnArchivesEnd) {
  for (std::string gzipped : {files[0], files[1]}) {
    ++gzipped[gzipped.size() - 6];
    EXPECT_THAT([&] { unpacked(gzipped); }, is_refused("f: the gzip file is damaged"));
  }
}

TEST_F(Unpack, TheMemberIsChosenOnlyWhereItIsClear) {
  const Wanted matrix{.extensions = {".mtx"}, .main_ending = ".mtx"};
  for (const ArchiveSetting format :
       {archive_write_set_format_ustar, archive_write_set_format_zip}) {
    const std::string collection =
        pack({{"N/", ""}, {"N/N_b.mtx", "b"}, {"N/N.mtx", "A"}, {"N/N.txt", "t"}}, format);
    EXPECT_EQ(unpacked(collection, matrix), "A");
    EXPECT_EQ(unpacked(collection, {.main_ending = "_b.mtx"}), "b");
    EXPECT_EQ(unpacked(pack({{"README", "r"}, {"__MACOSX/._a", "m"}, {"a", "A"}}, format)), "A");
    const std::string two = pack({{"a.mtx", "A"}, {"b.MTX", "B"}, {"c", "C"}}, format);
    EXPECT_THAT([&] { unpacked(two, matrix); }, is_refused("unpack one of: a.mtx, b.MTX"));
    EXPECT_THAT([&] { unpacked(pack({{"N/", ""}}, format)); }, is_refused("has no files"));
  }
}

}  // namespace
}  // namespace benchd
