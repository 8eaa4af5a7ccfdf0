#include "server/node/devices/host_locks.h"

#include <sys/stat.h>

#include "tests/storage/fixtures.h"

namespace benchd::server {
namespace {

class HostLocksTest : public testing::Test {
 protected:
  std::unique_ptr<HostLocks> claim(const std::string& device, bool whole_node = false) const {
    return std::make_unique<HostLocks>(directory / "locks", device, whole_node);
  }

  TemporaryDirectory directory;
};

TEST_F(HostLocksTest, GpusShareTheNodeButNotThemselves) {
  const auto held = claim("gpu-a");
  ASSERT_TRUE(held->try_acquire());
  EXPECT_TRUE(claim("gpu-b")->try_acquire());
  EXPECT_FALSE(claim("gpu-a")->try_acquire());
  EXPECT_FALSE(claim("cpu", true)->try_acquire());
}

TEST_F(HostLocksTest, JobsWithATmpOfTheirOwnStillTakeTurns) {
  const std::filesystem::path twins = directory / "twins";
  std::ofstream(twins) << "";
  const auto claim_in = [&](const std::string& tmp, const std::string& device, bool whole_node) {
    return std::make_unique<HostLocks>(directory / tmp, device, whole_node, twins);
  };
  auto held = claim_in("one", "gpu-a", false);
  ASSERT_TRUE(held->try_acquire());
  EXPECT_FALSE(claim_in("two", "gpu-a", false)->try_acquire());
  EXPECT_TRUE(claim_in("two", "gpu-b", false)->try_acquire());
  const auto waiting = claim_in("two", "cpu", true);
  EXPECT_FALSE(waiting->try_acquire());
  EXPECT_FALSE(claim_in("three", "gpu-b", false)->try_acquire());
  held.reset();
  EXPECT_TRUE(waiting->try_acquire());
}

TEST_F(HostLocksTest, WhoeverWaitsIsServedBeforeNewcomers) {
  auto held = claim("gpu-a");
  ASSERT_TRUE(held->try_acquire());
  const auto waiting = claim("cpu", true);
  ASSERT_FALSE(waiting->try_acquire());
  EXPECT_FALSE(claim("gpu-b")->try_acquire());
  held.reset();
  EXPECT_FALSE(claim("gpu-a")->try_acquire());
  EXPECT_TRUE(waiting->try_acquire());
}

TEST_F(HostLocksTest, AWorkerThatInheritedThemKeepsItsDeviceAlone) {
  auto held = claim("gpu-a", true);
  ASSERT_TRUE(held->try_acquire());
  std::vector<FileDescriptor> inherited;
  for (const int descriptor : held->descriptors()) {
    inherited.emplace_back(::dup(descriptor));
  }
  held->release_node();
  held.reset();
  EXPECT_TRUE(claim("cpu", true)->try_acquire());
  EXPECT_FALSE(claim("gpu-a")->try_acquire());
  inherited.clear();
  EXPECT_TRUE(claim("gpu-a")->try_acquire());
}

TEST_F(HostLocksTest, EveryUserCanUseThemWhateverTheUmask) {
  using std::filesystem::perms;
  const mode_t before = ::umask(077);
  claim("cpu");
  ::umask(before);
  EXPECT_EQ(std::filesystem::status(directory / "locks").permissions(),
            perms::all | perms::sticky_bit);
  EXPECT_EQ(std::filesystem::status(directory / "locks/cpu.lock").permissions(),
            perms::owner_read | perms::group_read | perms::others_read);
}

TEST_F(HostLocksTest, ASymbolicLinkIsNotFollowed) {
  claim("cpu");
  std::filesystem::create_symlink(directory / "target", directory / "locks/gpu-a.lock");
  EXPECT_THAT(error_from(ErrorKind::internal, [&] { claim("gpu-a"); }),
              testing::HasSubstr("gpu-a.lock"));
  EXPECT_FALSE(std::filesystem::exists(directory / "target"));
}

}  // namespace
}  // namespace benchd::server
