#include "server/node/queue/watch.h"

#include "storage/admin/storage.h"
#include "tests/storage/fixtures.h"

namespace benchd::server {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

std::string event_label(const v1::JobEvent& event) {
  if (event.sequence() != 0) {
    return std::to_string(event.sequence());
  }
  return event.has_job() ? fmt::format("{} ahead", event.job().jobs_ahead())
                         : event.progress().stage();
}

class WatchTest : public testing::Test {
 protected:
  void SetUp() override { storage.jobs.add({{{job}}}); }

  void set_state(v1::JobState state) {
    job.set_state(state);
    feed.publish_stored("aa", sequence = storage.jobs.record_state(job));
  }

  void add_result() {
    const auto result = message<v1::Result>("job_id: 'aa' id: '" + storage::random_id() + "'");
    feed.publish_stored("aa", sequence = storage.jobs.record_result(result));
  }

  void report(const std::string& stage) {
    feed.publish_live(message<v1::JobEvent>("job_id: 'aa' progress { stage: '" + stage + "' }"),
                      sequence);
  }

  // `meanwhile` happens while the watcher is busy with the first event.
  std::vector<std::string> watch(std::uint32_t after, std::function<void()> meanwhile = [] {}) {
    std::vector<std::string> seen;
    const auto send = [&](const v1::JobEvent& event) {
      seen.push_back(event_label(event));
      std::exchange(meanwhile, [] {})();
      return true;
    };
    const auto places = [](const std::vector<std::string>&) {
      return std::vector{std::optional(3U)};
    };
    stream_job_events(storage.jobs, feed, places,
                      message<v1::WatchJobsRequest>(
                          fmt::format("jobs {{ job_id: 'a' after_sequence: {} }}", after)),
                      {send, [] { return true; }});
    return seen;
  }

  TemporaryDirectory directory;
  storage::Storage storage{directory.path()};
  EventFeed feed;
  v1::Job job = message<v1::Job>("id: 'aa' state: JOB_STATE_QUEUED");
  std::uint32_t sequence = 1;
};

TEST_F(WatchTest, LiveEventsComeBetweenTheRightStoredOnes) {
  const auto seen = watch(0, [&] {
    set_state(v1::JOB_STATE_RUNNING);
    report("first case");
    add_result();
    report("second case");
    add_result();
    set_state(v1::JOB_STATE_SUCCEEDED);
  });
  EXPECT_THAT(seen, ElementsAre("1", "2", "first case", "3", "second case", "4", "5"));
}

TEST_F(WatchTest, AStalledWatcherLosesOnlyOldLiveEvents) {
  const auto seen = watch(0, [&] {
    set_state(v1::JOB_STATE_RUNNING);
    for (int i = 0; i < 10'000; ++i) {
      report("old");
    }
    add_result();
    report("new");
    set_state(v1::JOB_STATE_CANCELLED);
  });
  EXPECT_LT(seen.size(), 2000U);
  std::vector<std::string> rest = seen;
  std::erase(rest, "old");
  EXPECT_THAT(rest, ElementsAre("1", "2", "3", "new", "4"));
}

TEST_F(WatchTest, AWatcherResumesAfterTheLastNumberItSaw) {
  set_state(v1::JOB_STATE_RUNNING);
  set_state(v1::JOB_STATE_FAILED);
  EXPECT_THAT(watch(1), ElementsAre("2", "3"));
  EXPECT_THAT(watch(3), IsEmpty());
  error_from(ErrorKind::invalid_input, [&] { watch(4); });
}

TEST_F(WatchTest, AQueuedJobIsToldItsPlaceAtOnce) {
  EXPECT_THAT(watch(1, [&] { set_state(v1::JOB_STATE_CANCELLED); }), ElementsAre("3 ahead", "2"));
}

TEST_F(WatchTest, AStoppingDaemonSaysSoUnlessTheJobHasEnded) {
  error_from(ErrorKind::unavailable, [&] { watch(0, [&] { feed.close(); }); });
  EXPECT_THAT(watch(0, [&] { set_state(v1::JOB_STATE_INTERRUPTED); }), ElementsAre("1", "2"));
}

TEST(EventFeed, AMoveOfTheQueueCanWaitForOtherNews) {
  EventFeed feed;
  EventFeed::Subscription subscription(feed, {"job"});
  feed.publish_queue_moved();
  const Duration patience = std::chrono::milliseconds(20);
  const auto start = std::chrono::steady_clock::now();
  EXPECT_TRUE(subscription.take(patience, false).queue_moved);
  EXPECT_GE(std::chrono::steady_clock::now() - start, patience);
}

}  // namespace
}  // namespace benchd::server
