// A full disk, a database that is read-only or damaged, and a worker that is killed for memory.

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <sys/mount.h>
#include <sys/resource.h>

#include <csignal>
#include <fstream>

#include "tests/stress/caller.h"
#include "tests/stress/support.h"

namespace benchd::stress {
namespace {

using testing::AllOf;
using testing::HasSubstr;

// In this process's own namespace.
class Mount {
 public:
  Mount(const std::string& source, std::filesystem::path target, unsigned long flags,
        const char* options = "")
      : target_(std::move(target)) {
    check(::mount(source.c_str(), target_.c_str(), "tmpfs", flags, options));
  }
  Mount(const Mount&) = delete;
  Mount& operator=(const Mount&) = delete;
  ~Mount() { ::umount2(target_.c_str(), MNT_DETACH); }

  void make_read_only() const {
    check(::mount(nullptr, target_.c_str(), nullptr,
                  MS_REMOUNT | MS_BIND | MS_RDONLY | MS_NOSUID | MS_NODEV, nullptr));
  }

 private:
  static void check(int status) {
    if (status != 0) {
      throw std::system_error(errno, std::generic_category(), "mount");
    }
  }

  std::filesystem::path target_;
};

class Faults : public testing::Test {
 protected:
  [[nodiscard]] Caller caller() const { return Caller(daemon.address()); }
  [[nodiscard]] std::filesystem::path database() const {
    return daemon.state_directory() / "benchd.db";
  }

  // Its cases are NAME1 and NAME2. It returns once the first has begun.
  std::string start_waiting(const std::string& name) const {
    const auto request = submission(
        {"cpu"},
        {{"dir", {scratch.path()}}, {"act", {"wait"}}, {"label", {name + "1", name + "2"}}});
    std::string id = caller().submit(request).at(0);
    EXPECT_TRUE(e2e::eventually([&] { return starts_in(scratch.path()).contains(name + "1"); }));
    return id;
  }

  void release(const std::string& label) const { e2e::write_file(scratch / (label + ".go"), ""); }

  // Returns all that is then stored.
  std::string run_some() const {
    EXPECT_EQ(daemon.benchctl({"submit", "fake", "--size", "1,2,3", "--repeat", "10"}).status, 0);
    return exported();
  }

  [[nodiscard]] std::string exported() const { return daemon.benchctl({"export"}).out; }

  [[nodiscard]] std::string refusal_to_start() const {
    const e2e::Outcome outcome = e2e::Process(daemon.launch(daemon.address())).wait();
    EXPECT_EQ(outcome.status, 1);
    return outcome.err;
  }

  void expect_recovery(const std::string& stored) {
    daemon.start();
    EXPECT_EQ(exported(), stored);
    run_some();
  }

  // One job runs, with a result to store, and another is queued, when writes begin to fail.
  void expect_to_ride_out(const std::function<void()>& cause, const std::string& saying,
                          const std::function<void()>& remedy) {
    const std::string stored = run_some();
    const std::string running = start_waiting("held");
    const std::string queued = caller().submit(submission({"cpu"}, {})).at(0);
    cause();

    const e2e::Outcome refused = daemon.benchctl({"submit", "fake"});
    EXPECT_NE(refused.status, 0);
    EXPECT_THAT(refused.err, AllOf(HasSubstr(database().native()), HasSubstr(saying)));
    release("held1");
    std::string told;
    caller().watch(watch_of({running}), [&](const v1::JobEvent& event) {
      told = event.progress().stage();
      return told.find(saying) == std::string::npos;
    });
    EXPECT_THAT(told, HasSubstr(saying));
    EXPECT_EQ(exported(), stored);

    release("held2");
    remedy();
    const Clock::time_point remedied = Clock::now();
    EXPECT_EQ(caller().outcome(running).state(), v1::JOB_STATE_SUCCEEDED);
    EXPECT_EQ(caller().outcome(queued).state(), v1::JOB_STATE_SUCCEEDED);
    report("from the remedy until both jobs had succeeded", seconds_since(remedied), "s");
    EXPECT_EQ(starts_in(scratch.path()).at("held1").size(), 1U);
    EXPECT_EQ(caller().jobs().size(), 3U);
    EXPECT_EQ(caller().results().size(), 33U);
    EXPECT_EQ(integrity_of(daemon.state_directory()), "ok");
  }

  e2e::TemporaryDirectory scratch;
  e2e::Daemon daemon{fake_workers()};
};

class SmallDisk : public Faults {
 protected:
  void SetUp() override {
    if (!may_mount()) {
      GTEST_SKIP() << "this system allows no mount namespace";
    }
    daemon.stop(SIGTERM);
    disk_ = std::make_unique<Mount>("tmpfs", daemon.state_directory(), 0, "size=24m");
    daemon.start();
  }

  void fill() const {
    std::ofstream ballast(daemon.state_directory() / "ballast", std::ios::app);
    for (const std::string page(4096, 'x'); ballast << page << std::flush;) {
    }
  }

  void make_room() const { std::filesystem::remove(daemon.state_directory() / "ballast"); }

 private:
  std::unique_ptr<Mount> disk_;
};

TEST_F(SmallDisk, JobsWaitWhileItIsFullAndThenFinish) {
  expect_to_ride_out([&] { fill(); }, "disk is full", [&] { make_room(); });
}

TEST_F(SmallDisk, AFileThatDoesNotFitIsRefusedAndLeavesNothing) {
  const std::string huge = e2e::write_file(scratch / "huge", std::string(30 << 20, 'x'));
  EXPECT_THAT(daemon.benchctl({"submit", "fake", "--input", huge}).err, HasSubstr("No space left"));
  // This fits as an input, but not again as an artifact.
  const std::string large = e2e::write_file(scratch / "large", std::string(14 << 20, 'x'));
  const e2e::Reply saved = daemon.ask({"submit", "fake", "--input", large, "--save"});
  EXPECT_THAT(saved.results.at(0).error(), HasSubstr("No space left"));
  EXPECT_EQ(saved.results.at(0).failure_cause(), v1::FAILURE_CAUSE_HOST);
  EXPECT_TRUE(std::filesystem::is_empty(daemon.state_directory() / "inputs/partial"));
  EXPECT_TRUE(std::filesystem::is_empty(daemon.state_directory() / "artifacts/partial"));
  run_some();
}

TEST_F(SmallDisk, ARestartWhileItIsFullWorksOrSaysWhyAndLosesNothing) {
  const std::string stored = run_some();
  for (const int signal : {SIGKILL, SIGTERM}) {
    fill();
    EXPECT_EQ(daemon.stop(signal).status, signal == SIGTERM ? 0 : 128 + SIGKILL);
    fill();
    try {
      daemon.start();
      EXPECT_EQ(exported(), stored);
      daemon.stop(SIGTERM);
    } catch (const std::runtime_error& refusal) {
      EXPECT_THAT(refusal.what(),
                  testing::ContainsRegex("disk has room|disk is full|No space left"));
    }
    make_room();
    daemon.start();
    EXPECT_EQ(exported(), stored);
  }
}

TEST_F(SmallDisk, WhileItIsFullABackupWorksAndAStopLosesNoResult) {
  const std::string stored = run_some();
  const std::string running = start_waiting("held");
  fill();
  release("held1");
  ASSERT_TRUE(
      e2e::eventually([&] { return daemon.log().find("waiting to store") != std::string::npos; }));
  ASSERT_EQ(daemon.benchctl({"backup", scratch / "backup"}).status, 0);
  EXPECT_EQ(daemon.stop(SIGTERM).status, 0);
  make_room();
  daemon.start();
  EXPECT_THAT(caller().outcome(running).error(), HasSubstr("was stopped"));
  EXPECT_EQ(caller().results().size(), 31U);

  e2e::DaemonOptions restored = fake_workers();
  restored.initial_state = scratch / "restored";
  const e2e::Launch restore{.words = {e2e::installed("bin/benchd"), "--state-dir",
                                      restored.initial_state, "--restore", scratch / "backup"}};
  ASSERT_EQ(e2e::Process(restore).wait().status, 0);
  EXPECT_EQ(integrity_of(restored.initial_state), "ok");
  // A retry may have found room for the held result in the journal before the backup began.
  EXPECT_THAT(e2e::Daemon(restored).benchctl({"export"}).out, testing::AnyOf(stored, exported()));
}

TEST_F(SmallDisk, AReadOnlyDirectoryOrDatabaseIsNamedAndLeftAsItIs) {
  const std::string stored = run_some();
  daemon.stop(SIGTERM);
  for (const std::filesystem::path& path : {daemon.state_directory(), database()}) {
    const Mount view(path, path, MS_BIND);
    view.make_read_only();
    EXPECT_THAT(refusal_to_start(),
                AllOf(HasSubstr(path.native()), HasSubstr("Read-only file system")));
  }
  expect_recovery(stored);
}

// No file system can be made read-only under an open database, but this fails each write as well.
TEST_F(Faults, JobsWaitWhileTheDatabaseCannotBeWrittenAndThenFinish) {
  const auto limit_files_to = [&](rlim_t bytes) {
    const rlimit limit{bytes, RLIM_INFINITY};
    ASSERT_EQ(::prlimit(daemon.pid(), RLIMIT_FSIZE, &limit, nullptr), 0);
  };
  expect_to_ride_out([&] { limit_files_to(32 << 10); }, "is writable",
                     [&] { limit_files_to(RLIM_INFINITY); });
}

class Damage : public Faults {
 protected:
  // Returns whether the daemon met the damage. If so, it must have said what to do.
  bool is_noticed(const std::string& stored) {
    try {
      daemon.start();
    } catch (const std::runtime_error&) {
      EXPECT_THAT(refusal_to_start(), names_damage());
      return true;
    }
    bool noticed = false;
    for (const e2e::Words& command :
         {e2e::Words{"export"}, {"jobs"}, {"submit", "fake", "--detach"}}) {
      if (const e2e::Outcome outcome = daemon.benchctl(command); outcome.status != 0) {
        EXPECT_THAT(outcome.err, names_damage());
        noticed = true;
      } else if (command.front() == "export") {
        EXPECT_TRUE(outcome.out == stored) << "the export succeeded, but differs";
      }
    }
    const e2e::Outcome stopped = daemon.stop(SIGTERM);
    EXPECT_EQ(stopped.status, 0) << stopped.err;
    return noticed;
  }

  void replace_database(const std::string& bytes) const {
    std::filesystem::remove(database().native() + "-wal");
    e2e::write_file(database(), bytes);
  }

 private:
  [[nodiscard]] testing::Matcher<std::string> names_damage() const {
    return AllOf(HasSubstr(database().native()), HasSubstr("--restore"));
  }
};

TEST_F(Damage, ToAnyPageIsNamedOrHarmlessAndABackupMendsIt) {
  const std::string stored = run_some();
  const std::string backup = scratch / "backup";
  ASSERT_EQ(daemon.benchctl({"backup", backup}).status, 0);
  daemon.stop(SIGTERM);
  const std::string sound = e2e::read_file(database());

  constexpr std::size_t page_bytes = 4096;
  int pages = 0;
  int noticed = 0;
  for (std::size_t start = 0; start < sound.size(); start += page_bytes) {
    SCOPED_TRACE(fmt::format("page {}", ++pages));
    replace_database(std::string(sound).replace(start, page_bytes, page_bytes, '\xa5'));
    noticed += is_noticed(stored) ? 1 : 0;
  }
  report("pages overwritten, one at a time", pages);
  report("of those, met and reported", noticed);

  const std::string half = sound.substr(0, sound.size() / 2);
  replace_database(half);
  EXPECT_TRUE(is_noticed(stored));
  EXPECT_TRUE(e2e::read_file(database()) == half);

  std::filesystem::remove_all(daemon.state_directory());
  e2e::Launch restore = daemon.launch(daemon.address());
  restore.words.insert(restore.words.end(), {"--restore", backup});
  ASSERT_EQ(e2e::Process(restore).wait().status, 0);
  expect_recovery(stored);
}

// The kernel sends SIGKILL to the process with the highest score.
TEST_F(Faults, AWorkerThatIsKilledForMemoryCostsOneCase) {
  const std::string id = start_waiting("big");
  const pid_t worker = starts_in(scratch.path()).at("big1").at(0);
  const auto score = [](pid_t pid) {
    return std::stoi(e2e::read_file(fmt::format("/proc/{}/oom_score", pid)));
  };
  EXPECT_GT(score(worker), score(daemon.pid()));
  release("big2");
  ::kill(worker, SIGKILL);

  EXPECT_THAT(caller().outcome(id).error(),
              AllOf(HasSubstr("1 of 2 cases"), HasSubstr("for want of memory")));
  EXPECT_EQ(caller().results().at(0).status(), v1::RESULT_STATUS_OK);
  run_some();
}

}  // namespace
}  // namespace benchd::stress
