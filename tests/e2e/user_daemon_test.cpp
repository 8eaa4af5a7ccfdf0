#include <csignal>

#include "client/connection/server.h"
#include "tests/e2e/fake_node.h"

namespace benchd::e2e {
namespace {

class UserDaemon : public testing::Test {
 protected:
  void SetUp() override {
    if (client::SystemInstallation().exists()) {
      GTEST_SKIP() << "skipped: benchctl would use the system daemon that is installed here";
    }
  }

  void TearDown() override {
    for (const pid_t pid : started) {
      stop(pid);
    }
  }

  static void stop(pid_t pid) {
    if (is_running(pid)) {
      ::kill(pid, SIGTERM);
    }
    EXPECT_TRUE(eventually([&] { return !is_running(pid); }));
  }

  Process start_benchctl(Environment login = {}, const std::string& command = "jobs") {
    login.insert({{"BENCHD_SERVER", ""},
                  {"BENCHD_LOCK_DIR", scratch / "locks"},
                  {"XDG_CONFIG_HOME", scratch / "config"},
                  {"XDG_STATE_HOME", scratch / "state"},
                  {"XDG_RUNTIME_DIR", scratch.path()}});
    const Launch launch{.words = {installed("bin/benchctl"), command}, .environment = login};
    return Process(launch);
  }

  // Notes the pid of any daemon that it says it started.
  Outcome finish(Process benchctl) {
    Outcome outcome = benchctl.wait();
    const std::string announcement = "Started a per-user benchd (pid ";
    if (const std::size_t at = outcome.err.find(announcement); at != std::string::npos) {
      started.push_back(std::stoi(outcome.err.substr(at + announcement.size())));
    }
    return outcome;
  }

  std::filesystem::path state_directory() {
    return std::filesystem::directory_iterator(scratch / "state/benchd")->path();
  }

  TemporaryDirectory scratch;
  std::vector<pid_t> started;
};

TEST_F(UserDaemon, ItStartsDetachedAndIsFoundAgainFromAnotherKindOfLogin) {
  ASSERT_TRUE(exited(finish(start_benchctl()), 0, "Started"));
  EXPECT_EQ(::getsid(started.at(0)), started.at(0));
  EXPECT_EQ(std::filesystem::status(scratch / "benchd").permissions(),
            std::filesystem::perms::owner_all);

  EXPECT_TRUE(exited(finish(start_benchctl()), 0));
  EXPECT_TRUE(exited(finish(start_benchctl({{"XDG_RUNTIME_DIR", ""}})), 0));
  EXPECT_THAT(started, SizeIs(1));
}

TEST_F(UserDaemon, ItOffersTheUsersOwnWorkloads) {
  std::filesystem::create_directories(scratch / "config/benchd/workloads.d");
  write_file(scratch / "config/benchd/workloads.d/mine.toml", "command = ['true']");
  EXPECT_THAT(finish(start_benchctl({}, "workloads")).out, HasSubstr("mine"));
}

TEST_F(UserDaemon, ALoginThatWouldSeeOtherGpusIsWarned) {
  ASSERT_TRUE(exited(finish(start_benchctl()), 0, "Started"));
  EXPECT_EQ(finish(start_benchctl()).err.find("Warning"), std::string::npos);
  EXPECT_TRUE(exited(finish(start_benchctl({{"CUDA_VISIBLE_DEVICES", "77"}})), 0,
                     "another CUDA_VISIBLE_DEVICES"));
}

TEST_F(UserDaemon, ClientsThatStartTogetherShareOne) {
  std::vector<Process> clients;
  while (clients.size() < 6) {
    clients.push_back(start_benchctl());
  }
  for (Process& client : clients) {
    EXPECT_TRUE(exited(finish(std::move(client)), 0));
  }
  EXPECT_THAT(started, SizeIs(1));
}

TEST_F(UserDaemon, EachStateDirectoryHasItsOwn) {
  EXPECT_TRUE(exited(finish(start_benchctl()), 0, "Started"));
  EXPECT_TRUE(exited(finish(start_benchctl({{"XDG_STATE_HOME", scratch / "b"}})), 0, "Started"));
  EXPECT_TRUE(exited(finish(start_benchctl()), 0));
  EXPECT_THAT(started, SizeIs(2));
}

TEST_F(UserDaemon, OneThatIsExitingOrWasKilledIsReplaced) {
  ASSERT_TRUE(exited(finish(start_benchctl()), 0, "Started"));
  for (const int signal : {SIGTERM, SIGKILL}) {
    // Frozen, it accepts no call; so the client is connected, or about to be, when it goes.
    const pid_t leaving = started.back();
    ::kill(leaving, SIGSTOP);
    Process client = start_benchctl();
    ::kill(leaving, signal);
    ::kill(leaving, SIGCONT);
    EXPECT_TRUE(exited(finish(std::move(client)), 0));
    EXPECT_TRUE(eventually([&] { return !is_running(leaving); }));
    ASSERT_TRUE(exited(finish(start_benchctl()), 0));
    ASSERT_NE(started.back(), leaving);
  }
}

TEST_F(UserDaemon, AFailureToStartIsExplained) {
  ASSERT_TRUE(exited(finish(start_benchctl()), 0, "Started"));
  stop(started.at(0));
  write_file(state_directory() / "benchd.db", std::string(4096, 'x'));
  const Outcome outcome = finish(start_benchctl());
  EXPECT_TRUE(exited(outcome, 3, "did not start"));
  EXPECT_THAT(outcome.err, HasSubstr("not a database"));
}

using IdleExit = FakeNode;

TEST_F(IdleExit, ADaemonFinishesItsJobsAndThenExits) {
  DaemonOptions impatient = options();
  impatient.flags = {"--idle-exit", "2s"};
  Daemon idler(impatient);
  ASSERT_TRUE(exited(idler.ask(fake({"--act", "wait", "--detach"})), 0));
  // A daemon that starts later and has no job shows when the idle time has passed.
  Daemon clock(impatient);
  ASSERT_TRUE(eventually([&] { return !is_running(clock.pid()); }));
  EXPECT_TRUE(is_running(idler.pid()));

  release("case");
  EXPECT_TRUE(eventually([&] { return !is_running(idler.pid()); }));
  EXPECT_THAT(history(), ElementsAre("start case", "end case"));
}

TEST_F(UserDaemon, AnInviteSaysHowToStartOneThatOthersCanJoin) {
  EXPECT_TRUE(
      exited(finish(start_benchctl({}, "invite")), 2, "benchd --state-dir ~/bench --listen"));
}

}  // namespace
}  // namespace benchd::e2e
