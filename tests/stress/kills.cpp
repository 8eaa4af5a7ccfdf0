// The daemon is killed again and again, while clients submit jobs and follow them.

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <future>
#include <random>
#include <thread>

#include "common/model/json.h"
#include "tests/stress/caller.h"
#include "tests/stress/support.h"

namespace benchd::stress {
namespace {

// What clients were told, and may hold the daemon to.
struct Promises {
  // By id, in the last state that was streamed.
  std::map<std::string, v1::Job> jobs;
  std::map<std::string, std::string> results;
};

// Submits one job after another, and follows each to its end across any number of restarts.
class Submitter {
 public:
  Submitter(std::string address, std::string journal, int number, std::atomic<int>& events)
      : address_(std::move(address)),
        journal_(std::move(journal)),
        number_(number),
        events_(events) {}

  Promises run(const std::atomic<bool>& enough) {
    for (int round = 0; !enough; ++round) {
      const v1::SubmitJobsRequest request = next_request(round);
      v1::SubmitJobsResponse reply;
      persist([&](const Caller& caller) { return caller.try_submit(request, reply); });
      follow(reply.jobs().at(0));
    }
    return promises_;
  }

 private:
  // One in twenty leaves a child behind that ignores SIGTERM, until the job times out.
  [[nodiscard]] v1::SubmitJobsRequest next_request(int round) const {
    const std::vector<std::string> devices{"gpu:0", "gpu:1", "gpu:0", "gpu:1", "cpu"};
    const std::string name = fmt::format("{}.{}", number_, round);
    const bool hangs = (round + number_) % 20 == 0;
    const std::string act = round % 8 == 0 ? "linger" : "succeed";
    v1::SubmitJobsRequest request = submission({devices[round % devices.size()]},
                                               {{"dir", {journal_}},
                                                {"act", {hangs ? "fork" : act}},
                                                {"label", {name + "a", name + "b", name + "c"}}});
    request.set_request_id(name);
    if (hangs) {
      request.mutable_spec()->set_timeout_s(0.1);
    }
    return request;
  }

  void persist(const std::function<grpc::Status(const Caller&)>& call) const {
    grpc::Status status;
    const bool answered = e2e::eventually([&] {
      status = call(Caller(address_));
      return status.error_code() != grpc::UNAVAILABLE;
    });
    if (!answered || !status.ok()) {
      throw std::runtime_error("a call failed: " + status.error_message());
    }
  }

  void follow(const v1::Job& job) {
    promises_.jobs[job.id()] = job;
    v1::WatchJobsRequest request = watch_of({job.id()});
    v1::WatchedJob& cursor = *request.mutable_jobs(0);
    const auto note = [&](const v1::JobEvent& event) {
      if (event.sequence() == 0) {
        return true;
      }
      EXPECT_EQ(event.sequence(), cursor.after_sequence() + 1);
      ++events_;
      cursor.set_after_sequence(event.sequence());
      if (event.has_job()) {
        promises_.jobs[job.id()] = event.job();
      } else {
        promises_.results[event.result().id()] = reproducible_bytes(event.result());
      }
      return true;
    };
    persist([&](const Caller& caller) { return caller.watch(request, note); });
  }

  std::string address_;
  std::string journal_;
  int number_;
  std::atomic<int>& events_;
  Promises promises_;
};

class Kills : public testing::Test {
 protected:
  // Whatever outlives the daemon becomes our child, so none can go unseen.
  Kills() { ::prctl(PR_SET_CHILD_SUBREAPER, 1); }
  ~Kills() override { ::prctl(PR_SET_CHILD_SUBREAPER, 0); }

  void pause_up_to(Clock::duration longest) {
    std::this_thread::sleep_for(longest * std::uniform_real_distribution()(dice_));
  }

  // Counted in events, so that a slow machine does as much between two kills as a fast one.
  void await_random_moment() {
    const int target = events_ + std::uniform_int_distribution(0, 20)(dice_);
    EXPECT_TRUE(e2e::eventually([&] { return events_ >= target; })) << daemon.log();
    pause_up_to(std::chrono::milliseconds(30));
  }

  void inspect_wreck() {
    const Clock::time_point killed = Clock::now();
    EXPECT_TRUE(e2e::eventually([&] {
      pid_t child = 0;
      while ((child = ::waitpid(-1, nullptr, WNOHANG)) > 0) {
        ++orphans;
      }
      return child < 0;
    })) << "a process outlived its daemon";
    longest_survival_s = std::max(longest_survival_s, seconds_since(killed));
    EXPECT_EQ(integrity_of(daemon.state_directory()), "ok");
  }

  // Every tenth kill falls while the daemon starts, and recovers from the one before.
  void kill_repeatedly(int kills) {
    Clock::duration start_took{};
    for (int done = 1; done <= kills && !HasFailure(); ++done) {
      await_random_moment();
      EXPECT_EQ(daemon.stop(SIGKILL).status, 128 + SIGKILL) << daemon.log();
      inspect_wreck();
      if (done % 10 == 9 && done < kills) {
        ++done;
        e2e::Process starting(daemon.launch(daemon.address()));
        pause_up_to(start_took);
        starting.send(SIGKILL);
        EXPECT_EQ(starting.wait().status, 128 + SIGKILL) << starting.err();
        inspect_wreck();
      }
      const Clock::time_point before = Clock::now();
      daemon.start();
      start_took = Clock::now() - before;
    }
  }

  Promises load_while_killing(int kills) {
    constexpr int client_count = 8;
    std::atomic<bool> enough = false;
    std::vector<std::future<Promises>> clients;
    clients.reserve(client_count);
    for (int number = 0; number < client_count; ++number) {
      clients.push_back(std::async(std::launch::async, [&, number] {
        return Submitter(daemon.address(), scratch.path(), number, events_).run(enough);
      }));
    }
    kill_repeatedly(kills);
    enough = true;
    Promises all;
    for (auto& client : clients) {
      Promises own = client.get();
      all.jobs.merge(own.jobs);
      all.results.merge(own.results);
    }
    return all;
  }

  e2e::TemporaryDirectory scratch;
  e2e::Daemon daemon{fake_workers()};
  int orphans = 0;
  double longest_survival_s = 0;

 private:
  std::atomic<int> events_ = 0;
  std::mt19937 dice_{std::random_device()()};
};

// Returns how many were interrupted.
int expect_jobs_kept(const std::vector<v1::Job>& stored, const Promises& promises) {
  // A submission that was sent again must not have made a second job.
  EXPECT_EQ(stored.size(), promises.jobs.size());
  int interrupted = 0;
  for (const v1::Job& job : stored) {
    EXPECT_EQ(to_json_line(job), to_json_line(promises.jobs.at(job.id())));
    if (job.state() == v1::JOB_STATE_INTERRUPTED) {
      ++interrupted;
    } else if (!job.spec().has_timeout_s()) {
      EXPECT_EQ(job.state(), v1::JOB_STATE_SUCCEEDED) << job.error();
      EXPECT_EQ(job.result_count(), job.case_count());
    }
  }
  return interrupted;
}

TEST_F(Kills, LoseNothingRepeatNothingAndLeaveNothingBehind) {
  const int kills = setting("BENCHD_STRESS_KILLS", 200);
  const Promises promises = load_while_killing(kills);

  const Caller caller(daemon.address());
  const int interrupted = expect_jobs_kept(caller.jobs(), promises);
  EXPECT_GT(interrupted, 0) << "no kill met a running job";

  const std::vector<v1::Result> results = caller.results();
  EXPECT_EQ(results.size(), promises.results.size());
  for (const v1::Result& result : results) {
    EXPECT_EQ(reproducible_bytes(result), promises.results.at(result.id()));
  }

  const auto starts = starts_in(scratch.path());
  EXPECT_GE(starts.size(), results.size());
  for (const auto& [label, processes] : starts) {
    EXPECT_THAT(processes, testing::SizeIs(1)) << label << " ran more than once";
  }

  report("kills", kills);
  report("jobs acknowledged", static_cast<double>(promises.jobs.size()));
  report("of those, interrupted by a kill", interrupted);
  report("results streamed", static_cast<double>(promises.results.size()));
  report("workers that lost their daemon", orphans);
  report("longest that one outlived it", 1e3 * longest_survival_s, "ms");
}

}  // namespace
}  // namespace benchd::stress
