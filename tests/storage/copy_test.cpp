#include <fmt/core.h>

#include <future>

#include "storage/admin/storage.h"
#include "storage/db/sql.h"
#include "tests/storage/fixtures.h"

namespace benchd::storage {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Copying : public testing::Test {
 protected:
  Copying() {
    StoredNode stored;
    stored.node.set_id(node_id);
    hub.fleet.save(stored);
  }

  v1::Job queue(const std::string& id) {
    auto job =
        message<v1::Job>(fmt::format("id: '{}' node_id: '{}' request_id: 'r' "
                                     "submitted_by: 'ann' state: JOB_STATE_QUEUED",
                                     id, node_id));
    node.jobs.add({.jobs = {{.job = job}}});
    return job;
  }

  [[nodiscard]] v1::Result result(const std::string& id) const {
    return message<v1::Result>(
        fmt::format("id: '{}' job_id: 'j1' node_id: '{}' samples {{ seconds: 0.5 }}", id, node_id));
  }

  void end(v1::Job job) {
    job.set_state(v1::JOB_STATE_SUCCEEDED);
    node.jobs.record_state(job, "printed");
  }

  v1::ReadLogResponse news() {
    LogPosition position = node.log.find(hub.copies.progress(node_id).cursor);
    v1::ReadLogResponse batch;
    node.log.read(position, batch);
    return batch;
  }

  static void add_record(v1::ReadLogResponse& batch, const std::string& bytes,
                         const std::string& kind = "result") {
    v1::LogRecord& record = *batch.add_records();
    record.mutable_place()->set_sequence(static_cast<std::uint64_t>(batch.records_size()));
    record.mutable_place()->set_id(kind);
    record.set_kind(kind);
    record.set_record(bytes);
  }

  TemporaryDirectory directory;
  Storage node{directory / "node"};
  Storage hub{directory / "hub"};
  std::string node_id = node.database.node_id();
};

TEST_F(Copying, ARecordArrivesOnceWithItsSamplesAndTheFieldsOfANewerRelease) {
  const v1::Job job = queue("j1");
  v1::Result newer = result("r1");
  newer.set_order(5);
  newer.set_regime(v1::REGIME_BURST);
  v1::Result::GetReflection()->MutableUnknownFields(&newer)->AddVarint(999, 7);
  node.jobs.record_result(newer);
  end(job);
  const v1::ReadLogResponse batch = news();
  hub.copies.copy(node_id, batch);
  EXPECT_EQ(hub.copies.copy(node_id, batch).refused, 0);
  EXPECT_EQ(hub.results.get("r1").SerializeAsString(), newer.SerializeAsString());
  EXPECT_EQ(hub.jobs.output("j1"), "printed");
  EXPECT_EQ(hub.jobs.get("j1").last_sequence, node.jobs.get("j1").last_sequence);
  EXPECT_EQ(hub.jobs.get("j1").job.result_count(), 1);
  EXPECT_TRUE(news().records().empty());
}

TEST_F(Copying, ARecordOfAnUnknownKindIsKeptForALaterRelease) {
  v1::ReadLogResponse batch;
  add_record(batch, "its bytes", "hologram");
  hub.copies.copy(node_id, batch);
  batch.set_starts_over(true);
  EXPECT_EQ(hub.copies.copy(node_id, batch).unknown, 1);
  hub.database.read([](Connection& connection) {
    EXPECT_EQ(connection.execAndGet("SELECT record FROM log WHERE kind = 'hologram'").getString(),
              "its bytes");
  });
}

TEST_F(Copying, CopiedJobsAreNoPartOfTheHubsQueue) {
  queue("j1");
  hub.copies.copy(node_id, news());
  EXPECT_THAT(hub.copies.open_jobs(node_id), ElementsAre("j1"));
  EXPECT_TRUE(hub.jobs.ids_in_state(v1::JOB_STATE_QUEUED).empty());
  EXPECT_FALSE(hub.jobs.find_submission("ann", "r"));
}

TEST_F(Copying, BadRecordsArePassedOverAndCounted) {
  v1::Result foreign = result("r2");
  foreign.set_node_id("another");
  v1::Result timeless = result("r3");
  timeless.mutable_started_at()->set_nanos(-1);
  v1::ReadLogResponse batch;
  add_record(batch, "\xff\xff");
  add_record(batch, result("R 1").SerializeAsString());
  add_record(batch, timeless.SerializeAsString());
  add_record(batch, "of a later release", "other");
  add_record(batch, foreign.SerializeAsString());
  add_record(batch, result("r4").SerializeAsString());
  const CopyProgress progress = hub.copies.copy(node_id, batch);
  EXPECT_EQ(progress.refused, 4);
  EXPECT_THAT(progress.last_refusal, HasSubstr("record 5: it claims to be from another node"));
  EXPECT_EQ(progress.cursor.sequence(), 6);
  EXPECT_EQ(hub.results.get("r").id(), "r4");
}

TEST_F(Copying, ARecordWithAMalformedTraceOrCutShortIsPassedOver) {
  const std::string whole = result("r1").SerializeAsString();
  v1::ReadLogResponse batch;
  add_record(batch, whole + "\x92\x02\x02\xff\xff");
  add_record(batch, whole.substr(0, whole.size() - 1));
  add_record(batch, whole + '\0');
  EXPECT_EQ(hub.copies.copy(node_id, batch).refused, 3);
}

TEST_F(Copying, BatchesThatComeTogetherAreEachStoredOnceThoughOthersFail) {
  constexpr int senders = 24;
  constexpr int records = 30;
  const auto send = [&](int sender) {
    // The hub has no such node, so its progress cannot be stored.
    const std::string id = sender % 8 == 7 ? "stranger" : node_id;
    v1::ReadLogResponse batch;
    for (int i = 0; i < records; ++i) {
      v1::Result made = result(fmt::format("{}-{}", sender, i));
      made.set_node_id(id);
      made.set_job_id(fmt::format("j{}", sender));
      add_record(batch, made.SerializeAsString());
      add_record(batch,
                 message<v1::Job>(fmt::format("id: 'j{}-{}' node_id: '{}' state: JOB_STATE_FAILED",
                                              sender, i, id))
                     .SerializeAsString(),
                 "job");
    }
    hub.copies.copy(id, batch);
  };
  std::vector<std::future<void>> sent;
  sent.reserve(senders);
  for (int sender = 0; sender < senders; ++sender) {
    sent.push_back(std::async(std::launch::async, send, sender));
  }
  for (std::size_t sender = 0; sender < sent.size(); ++sender) {
    if (sender % 8 == 7) {
      error_from(ErrorKind::internal, [&] { sent[sender].get(); });
    } else {
      sent[sender].get();
    }
  }
  const auto all = message<v1::QueryResultsRequest>("page_size: 1000");
  EXPECT_EQ(hub.results.find(all, literal_spelling).results_size(), (senders - 3) * records);
}

TEST_F(Copying, ANodeCannotTouchTheHubsOwnJob) {
  v1::Job own = queue("j1");
  own.set_node_id(hub.database.node_id());
  hub.jobs.add({.jobs = {{.job = own}}});
  node.jobs.record_result(result("r1"));
  end(node.jobs.get("j1").job);
  EXPECT_EQ(hub.copies.copy(node_id, news()).refused, 2);
  EXPECT_EQ(hub.jobs.get("j1").job.state(), v1::JOB_STATE_QUEUED);
}

TEST_F(Copying, ACursorFitsOnlyTheVeryRecordThatItWasTakenFrom) {
  end(queue("j1"));
  const v1::LogCursor cursor = hub.copies.copy(node_id, news()).cursor;
  EXPECT_EQ(node.log.find(cursor).record, 1);
  v1::LogCursor other_id = cursor;
  other_id.set_id("j2");
  EXPECT_EQ(node.log.find(other_id).record, 0);
  v1::LogCursor other_run = cursor;
  other_run.set_sha256(sha256("the same job, run again"));
  EXPECT_EQ(node.log.find(other_run).record, 0);
}

TEST_F(Copying, ADeviceIsMissingUntilItIsListedAgain) {
  const auto cpu = message<v1::Device>("id: 'c'");
  const auto gpu = message<v1::Device>("id: 'g'");
  const auto missing_after = [&](const std::vector<v1::Device>& devices) {
    hub.fleet.note_devices(node_id, devices);
    v1::ListNodesResponse listed;
    listed.add_nodes()->set_id(node_id);
    hub.fleet.complete(listed);
    return listed.nodes(0).missing_devices();
  };
  EXPECT_TRUE(missing_after({cpu, gpu}).empty());
  const auto missing = missing_after({cpu});
  ASSERT_EQ(missing.size(), 1);
  EXPECT_EQ(missing[0].device().id(), "g");
  EXPECT_TRUE(missing_after({cpu, gpu}).empty());
}

}  // namespace
}  // namespace benchd::storage
