#include <fcntl.h>

#include <future>
#include <optional>

#include "storage/files/file_store.h"
#include "storage/files/state_directory.h"
#include "tests/storage/fixtures.h"

namespace benchd::storage {
namespace {

// From FIPS 180-2.
const std::string hash_of_abc = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";

TEST(FileStoreTest, AFileIsStoredUnderItsHashAndOpensReadOnly) {
  const TemporaryDirectory directory;
  const FileStore store(directory.path());
  for (int upload = 0; upload < 2; ++upload) {
    FileStore::Writer writer(store);
    writer.append("a");
    writer.append("bc");
    EXPECT_EQ(writer.commit(), hash_of_abc);
  }
  EXPECT_EQ(file_content(directory / hash_of_abc), "abc");
  EXPECT_EQ(::fcntl(store.open(hash_of_abc).get(), F_GETFL) & O_ACCMODE, O_RDONLY);
}

TEST(FileStoreTest, WhatWasNotCommittedIsRemoved) {
  const TemporaryDirectory directory;
  const FileStore store(directory.path());
  FileStore::Writer(store).append("abc");
  EXPECT_FALSE(store.contains(hash_of_abc));
  EXPECT_TRUE(std::filesystem::is_empty(directory / "partial"));

  std::ofstream(directory / "partial/left-by-a-crash") << "abc";
  const FileStore reopened(directory.path());
  EXPECT_TRUE(std::filesystem::is_empty(directory / "partial"));
}

TEST(FileStoreTest, AHashIsNeverAPath) {
  const TemporaryDirectory directory;
  const FileStore store(directory / "inputs");
  std::ofstream(directory / "other") << "abc";
  EXPECT_FALSE(store.contains(""));
  error_from(ErrorKind::not_found, [&] { std::ignore = store.open("../other"); });
}

TEST(StateDirectoryTest, ASecondOwnerIsToldWhoHasIt) {
  const TemporaryDirectory directory;
  const StateDirectory first(directory / "a/b");
  EXPECT_THAT(
      error_from(ErrorKind::unavailable, [&] { const StateDirectory second(first.path()); }),
      testing::HasSubstr(fmt::format("(process {})", ::getpid())));
}

TEST(StateDirectoryTest, ASuccessorWaitsForAnOwnerThatIsLeaving) {
  const TemporaryDirectory directory;
  auto first = std::make_unique<StateDirectory>(directory.path());
  first->announce_release();
  auto successor = std::async(std::launch::async, [&] { return StateDirectory(directory.path()); });
  EXPECT_EQ(successor.wait_for(std::chrono::milliseconds(50)), std::future_status::timeout);
  first.reset();
  EXPECT_EQ(successor.get().path(), directory.path());
}

}  // namespace
}  // namespace benchd::storage
