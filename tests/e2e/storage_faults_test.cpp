// A database that cannot be written for a while. `./dev stress` does the same with a full disk.

#include <sys/resource.h>

#include <algorithm>
#include <csignal>

#include "tests/e2e/fake_node.h"

namespace benchd::e2e {
namespace {

class UnwritableDatabase : public FakeNode {
 protected:
  void limit_files_to(rlim_t bytes) {
    rlimit limit{};
    ASSERT_EQ(::prlimit(daemon.pid(), RLIMIT_FSIZE, nullptr, &limit), 0);
    limit.rlim_cur = std::min(bytes, limit.rlim_max);
    ASSERT_EQ(::prlimit(daemon.pid(), RLIMIT_FSIZE, &limit, nullptr), 0);
  }

  // Returns the id of a job of two cases, once a watcher has heard that the first cannot be stored.
  std::string hold_a_result() {
    std::string id = detach({"--act", "wait", "--label", "a,b"});
    await("start", "a");
    limit_files_to(32 << 10);  // less than the database has already
    release("a");
    const Process watcher = daemon.start_benchctl({"watch", id});
    EXPECT_TRUE(eventually([&] { return watcher.err().find("benchd.db") != std::string::npos; }));
    EXPECT_THAT(watcher.err(), HasSubstr("waiting to store a result"));
    return id;
  }
};

TEST_F(UnwritableDatabase, AResultWaitsAndThenItsJobGoesOn) {
  const std::string id = hold_a_result();
  EXPECT_THAT(submit({}).err, HasSubstr("check that it is writable"));
  release("b");
  limit_files_to(RLIM_INFINITY);

  const Reply reply = daemon.ask({"wait", id});
  EXPECT_TRUE(exited(reply, 0));
  EXPECT_THAT(reply.results, SizeIs(2));
  EXPECT_EQ(std::ranges::count(history(), "start a"), 1);
}

TEST_F(UnwritableDatabase, AWaitingResultOutlastsAStop) {
  const std::string id = hold_a_result();
  EXPECT_EQ(daemon.stop(SIGTERM).status, 0);
  daemon.start();
  EXPECT_EQ(job(id).state(), v1::JOB_STATE_INTERRUPTED);
  EXPECT_THAT(job(id).error(), HasSubstr("was stopped"));
  EXPECT_THAT(statuses(daemon.ask({"results"})), ElementsAre(v1::RESULT_STATUS_OK));
  EXPECT_TRUE(std::filesystem::is_empty(daemon.state_directory() / "reserve"));
}

TEST_F(UnwritableDatabase, AWaitingResultOutlastsAKill) {
  const std::string id = hold_a_result();
  daemon.stop(SIGKILL);
  daemon.start();
  EXPECT_EQ(job(id).result_count(), 1U);
  EXPECT_THAT(statuses(daemon.ask({"results"})), ElementsAre(v1::RESULT_STATUS_OK));
}

TEST_F(UnwritableDatabase, AWaitingResultOutlastsACancel) {
  const std::string id = hold_a_result();
  const Process cancel = daemon.start_benchctl({"cancel", id});
  ASSERT_TRUE(eventually([&] { return daemon.log().find("held up") != std::string::npos; }));
  limit_files_to(RLIM_INFINITY);
  const Reply reply = daemon.ask({"wait", id});
  EXPECT_EQ(reply.jobs.at(0).state(), v1::JOB_STATE_CANCELLED);
  EXPECT_THAT(statuses(reply), ElementsAre(v1::RESULT_STATUS_OK));
}

TEST_F(UnwritableDatabase, CanStillBeBackedUp) {
  const std::string stored = submit({}).results.at(0).id();
  const std::string waiting = hold_a_result();
  ASSERT_TRUE(exited(daemon.benchctl({"backup", scratch / "backup"}), 0));
  DaemonOptions restored = options();
  restored.initial_state = scratch / "restored";
  ASSERT_TRUE(exited(Process({.words = {installed("bin/benchd"), "--state-dir",
                                        restored.initial_state, "--restore", scratch / "backup"}})
                         .wait(),
                     0));
  const Reply found = Daemon(restored).ask({"results"});
  ASSERT_THAT(found.results, SizeIs(2));
  EXPECT_EQ(found.results[0].job_id(), waiting);
  EXPECT_EQ(found.results[1].id(), stored);
}

using FullDisk = FakeNode;

TEST_F(FullDisk, ADaemonStartsOnItAndGivesABackup) {
  ASSERT_TRUE(exited(submit({}), 0));
  daemon.stop(SIGTERM);
  DaemonOptions full = options();
  full.state_directory = daemon.state_directory();
  full.wrapper = {"unshare",
                  "--map-root-user",
                  "--mount",
                  "sh",
                  "-c",
                  R"(cd "$0" && mount -t tmpfs -o size=8m,mode=700 tmpfs "$0" &&
                     cp -r --sparse=never . "$0" && ! cp /dev/zero "$0"/filler && exec "$@")",
                  full.state_directory};
  if (Process({.words = full.wrapper + Words{"true"}}).wait().status != 0) {
    GTEST_SKIP() << "this system allows no mount namespace";
  }
  const Daemon again(full);
  EXPECT_THAT(again.ask({"results"}).results, SizeIs(1));
  EXPECT_TRUE(exited(again.benchctl({"backup", scratch / "backup"}), 0));
}

}  // namespace
}  // namespace benchd::e2e
