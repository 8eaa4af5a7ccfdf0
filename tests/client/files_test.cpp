#include "client/session/files.h"

#include <gmock/gmock.h>

#include <cstdlib>

#include "client/connection/server.h"
#include "client/connection/user_paths.h"
#include "common/error.h"
#include "tests/e2e/support/scratch.h"

namespace benchd::client {
namespace {

namespace fs = std::filesystem;

class LocalFiles : public testing::Test {
 protected:
  void save(const std::string& contents) const {
    save_file(scratch / "file", false, [&](const ChunkSink& sink) { sink(contents); });
  }
  [[nodiscard]] auto entry_count() const {
    return std::distance(fs::directory_iterator(scratch.path()), {});
  }

  e2e::TemporaryDirectory scratch;
};

TEST_F(LocalFiles, AnArtifactsNameCannotLeaveTheDirectory) {
  for (const char* name : {"", ".", "..", "../x", "/x", "a/b", "a\nb"}) {
    EXPECT_THROW(path_inside(scratch.path(), name), Error) << name;
  }
  EXPECT_EQ(path_inside("out", "a b.txt"), "out/a b.txt");
}

TEST_F(LocalFiles, FetchingAgainIsFineButADifferentFileIsKept) {
  save("same");
  EXPECT_NO_THROW(save("same"));
  EXPECT_THROW(save("else"), Error);
  EXPECT_EQ(e2e::read_file(scratch / "file"), "same");
  EXPECT_EQ(entry_count(), 1);
}

TEST_F(LocalFiles, ALinkInTheWayIsNotFollowed) {
  fs::create_symlink(scratch / "elsewhere", scratch / "file");
  EXPECT_THROW(save("text"), Error);
  EXPECT_FALSE(fs::exists(scratch / "elsewhere"));
}

TEST_F(LocalFiles, ABrokenDownloadLeavesNothing) {
  const auto break_off = [](const ChunkSink& sink) {
    sink("half");
    fail(ErrorKind::unavailable, "lost");
  };
  EXPECT_THROW(save_file(scratch / "file", true, break_off), Error);
  EXPECT_EQ(entry_count(), 0);
}

TEST_F(LocalFiles, OnlyARealClosedDirectoryIsPrivate) {
  EXPECT_TRUE(is_private_directory(scratch.path()));
  fs::create_directory_symlink(scratch.path(), scratch / "link");
  EXPECT_FALSE(is_private_directory(scratch / "link"));
  fs::permissions(scratch.path(), fs::perms::group_exec, fs::perm_options::add);
  EXPECT_FALSE(is_private_directory(scratch.path()));
}

TEST_F(LocalFiles, AnInstalledSystemDaemonIsChosenEvenWhileItIsDown) {
  ::unsetenv("BENCHD_SERVER");
  const SystemInstallation system{.socket = scratch / "socket", .files = {scratch / "benchd.toml"}};
  EXPECT_TRUE(choose_server(std::nullopt, {}, system).starts_on_demand);

  e2e::write_file(scratch / "benchd.toml", "");
  const Server server = choose_server(std::nullopt, {}, system);
  ASSERT_FALSE(server.starts_on_demand);
  EXPECT_THAT(server.open_socket,
              testing::ThrowsMessage<Error>(testing::HasSubstr("systemctl start benchd")));
}

TEST(ServerAddress, OnlyASocketOrAHostWithAPortWillDo) {
  EXPECT_EQ(choose_server("[::1]:7000", {}).address, "[::1]:7000");
  for (const char* address : {"", "host", "host:", ":1", "host:70000", "unix:", "http://host:1"}) {
    EXPECT_THROW(choose_server(address, {}), Error) << address;
  }
}

}  // namespace
}  // namespace benchd::client
