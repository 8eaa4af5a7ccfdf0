#include "server/node/queue/scheduler.h"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <algorithm>
#include <set>

namespace benchd::server {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

// Drives a scheduler at random, beside the plainest statement of what it must do.
class Simulation {
 public:
  struct Job {
    std::string id;
    Scheduler::Demand demand;
  };

  void step() {
    const int action = *rc::gen::resize(100, rc::gen::inRange(0, 10));
    if (action < 5) {
      add();
    } else if (action < 7 && !scheduler.startable().empty()) {
      // One at a time, as when another daemon holds the lock of the rest.
      start(*rc::gen::elementOf(scheduler.startable()));
    } else if (action < 9 && !running.empty()) {
      remove(running, pick(running.size()));
    } else if (!queued.empty()) {
      remove(queued, pick(queued.size()));
    }
  }

  void start(const std::string& id) {
    scheduler.start(id);
    const auto job = std::ranges::find(queued, id, &Job::id);
    running.push_back(*job);
    queued.erase(job);
  }

  void remove(std::vector<Job>& jobs, std::size_t index) {
    scheduler.remove(jobs[index].id);
    jobs.erase(jobs.begin() + static_cast<std::ptrdiff_t>(index));
  }

  static bool conflict(const Job& a, const Job& b) {
    return a.demand.whole_node || b.demand.whole_node || a.demand.device == b.demand.device;
  }

  // All that the queued job waits for, directly or through others.
  [[nodiscard]] std::size_t waits_for(std::size_t index) const {
    std::vector<Job> chain{queued[index]};
    const auto holds_up = [&](const Job& job) {
      return std::ranges::any_of(chain, [&](const Job& later) { return conflict(job, later); });
    };
    while (index-- > 0) {
      if (holds_up(queued[index])) {
        chain.push_back(queued[index]);
      }
    }
    return chain.size() - 1 + static_cast<std::size_t>(std::ranges::count_if(running, holds_up));
  }

  Scheduler scheduler;
  // In the order of the line.
  std::vector<Job> queued;
  std::vector<Job> running;

 private:
  static std::size_t pick(std::size_t count) {
    return *rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, count));
  }

  void add() {
    const std::size_t device = pick(5);
    const Job job{std::to_string(added_++),
                  {std::to_string(device), device == 0 || pick(8) == 0,
                   *rc::gen::element(0, 0, 1, INT32_MIN, INT32_MAX)}};
    scheduler.add(job.id, job.demand);
    queued.insert(
        std::ranges::find_if(
            queued, [&](const Job& other) { return other.demand.priority < job.demand.priority; }),
        job);
  }

  int added_ = 0;
};

RC_GTEST_PROP(SchedulerTest, RunningJobsNeverConflict, ()) {
  Simulation simulation;
  for (int step = 0; step < 100; ++step) {
    simulation.step();
    for (const Simulation::Job& job : simulation.running) {
      const auto conflicts = [&](const Simulation::Job& other) {
        return Simulation::conflict(job, other);
      };
      RC_ASSERT(std::ranges::count_if(simulation.running, conflicts) == 1);
    }
  }
}

RC_GTEST_PROP(SchedulerTest, AJobMayStartExactlyWhenItWaitsForNone, ()) {
  Simulation simulation;
  for (int step = 0; step < 60; ++step) {
    simulation.step();
    std::set<std::string> free;
    for (std::size_t i = 0; i < simulation.queued.size(); ++i) {
      const std::string& id = simulation.queued[i].id;
      const std::size_t reported = simulation.scheduler.jobs_ahead(id).value_or(UINT32_MAX);
      RC_ASSERT(reported == simulation.waits_for(i));
      if (reported == 0) {
        free.insert(id);
      }
    }
    const std::vector<std::string> startable = simulation.scheduler.startable();
    RC_ASSERT(std::set(startable.begin(), startable.end()) == free);
  }
}

RC_GTEST_PROP(SchedulerTest, EveryQueueDrains, ()) {
  Simulation simulation;
  for (int step = 0; step < 100; ++step) {
    simulation.step();
  }
  while (!simulation.scheduler.empty()) {
    for (const std::string& id : simulation.scheduler.startable()) {
      simulation.start(id);
    }
    RC_ASSERT(!simulation.running.empty());
    simulation.remove(simulation.running, 0);
  }
  RC_ASSERT(simulation.queued.empty());
}

TEST(SchedulerTest, ACpuJobIsNotOvertakenByLaterGpuJobs) {
  Scheduler scheduler;
  scheduler.add("first", {"gpu0"});
  scheduler.start("first");
  scheduler.add("cpu", {"cpu", true});
  scheduler.add("later", {"gpu1"});
  EXPECT_THAT(scheduler.startable(), IsEmpty());
  scheduler.remove("first");
  EXPECT_THAT(scheduler.startable(), ElementsAre("cpu"));
}

TEST(SchedulerTest, ASuspendedDeviceHoldsUpOnlyItsOwnJobs) {
  Scheduler scheduler;
  scheduler.add("exclusive", {"gpu0", true});
  scheduler.add("same device", {"gpu0"});
  scheduler.add("other", {"gpu1"});
  scheduler.set_suspended("gpu0", true);
  EXPECT_THAT(scheduler.startable(), ElementsAre("other"));
  scheduler.set_suspended("gpu0", false);
  EXPECT_THAT(scheduler.startable(), ElementsAre("exclusive"));
}

}  // namespace
}  // namespace benchd::server
