// Backups, retention, and the databases of earlier releases.

#include <fcntl.h>

#include "benchd/v1/admin.pb.h"
#include "storage/admin/backup.h"
#include "storage/admin/retention.h"
#include "storage/admin/storage.h"
#include "storage/db/sql.h"
#include "tests/storage/fixtures.h"

namespace benchd::storage {
namespace {

using testing::HasSubstr;

class Upkeep : public testing::Test {
 protected:
  static constexpr std::chrono::hours day{24};

  static std::string put(const FileStore& store, const std::string& content) {
    FileStore::Writer writer(store);
    writer.append(content);
    return writer.commit();
  }

  void age(const std::string& name) const {
    std::filesystem::last_write_time(storage.directory.path() / name,
                                     std::filesystem::file_time_type::clock::now() - 2 * day);
  }

  void queue(const std::string& id, const std::string& input = "") {
    const auto planned =
        message<v1::Case>(fmt::format("params {{ key: 'input' value: '{}' }}", input));
    const auto job = message<v1::Job>(fmt::format("id: '{}' state: JOB_STATE_QUEUED", id));
    storage.jobs.add({.jobs = {{.job = job, .cases = {{.backend = "cpu", .resolved = planned}}}}});
  }

  std::string backup() {
    std::string bytes;
    write_backup(storage, true, [&](const std::string& more) { bytes += more; });
    return bytes;
  }

  void restore(const std::string& bytes) const {
    std::ofstream(directory / "backup", std::ios::binary) << bytes;
    const FileDescriptor file(::open((directory / "backup").c_str(), O_RDONLY));
    restore_backup(file.get(), directory / "restored");
  }

  [[nodiscard]] std::string refusal(const std::string& bytes) const {
    return error_from(ErrorKind::invalid_input, [&] { restore(bytes); });
  }

  TemporaryDirectory directory;
  Storage storage{directory / "state"};
};

TEST_F(Upkeep, ABackupIsOfOneMomentAndHoldsUpNoWriter) {
  queue("before");
  const std::string empty = put(storage.inputs, "");
  std::string bytes;
  int chunks = 0;
  write_backup(storage, true, [&](const std::string& more) {
    bytes += more;
    if (++chunks == 2) {
      queue("during");
    }
  });
  restore(bytes);
  Storage restored(directory / "restored");
  EXPECT_EQ(restored.database.node_id(), storage.database.node_id());
  EXPECT_EQ(restored.jobs.count_in_state(v1::JOB_STATE_QUEUED), 1);
  EXPECT_EQ(storage.jobs.count_in_state(v1::JOB_STATE_QUEUED), 2);
  EXPECT_TRUE(restored.inputs.contains(empty));
  EXPECT_TRUE(std::filesystem::is_empty(directory / "state/artifacts/partial"));
}

TEST_F(Upkeep, ADamagedBackupRestoresNothing) {
  put(storage.artifacts, "an artifact");
  const std::string whole = backup();
  std::string flipped = whole;
  flipped.at(whole.find("an artifact")) = 'A';
  EXPECT_THAT(refusal(flipped), HasSubstr("does not match its checksum"));
  // The last part, which says that it is the last, is three bytes long.
  EXPECT_THAT(refusal(whole.substr(0, whole.size() - 3)), HasSubstr("cut short"));
  EXPECT_THAT(refusal(whole.substr(0, whole.size() / 2)), HasSubstr("cut short"));
  EXPECT_THAT(refusal(""), HasSubstr("does not begin like"));
  EXPECT_FALSE(std::filesystem::exists(directory / "restored/benchd.db"));
  restore(whole);
  EXPECT_THAT(refusal(whole), HasSubstr("benchd.db exists"));
}

TEST_F(Upkeep, ABackupCannotNameAFileElsewhere) {
  v1::BackupPart part;
  part.set_path("../elsewhere");
  part.set_sha256(sha256(""));
  const std::string bytes = part.SerializeAsString();
  EXPECT_THAT(refusal("benchd backup 1\n" + (static_cast<char>(bytes.size()) + bytes)),
              HasSubstr("does not know"));
}

TEST_F(Upkeep, OldFilesGoUnlessAJobNeedsThemOrHasUsedThemSince) {
  const std::string needed = put(storage.inputs, "needed");
  const std::string used = put(storage.inputs, "used");
  const std::string old = put(storage.inputs, "old");
  for (const std::string& hash : {needed, used, old}) {
    age("inputs/" + hash);
  }
  storage.inputs.renew(used);
  queue("aa", needed);
  EXPECT_EQ(expire_inputs(storage, day), 1U);
  EXPECT_FALSE(storage.inputs.contains(old));

  storage.jobs.record_state(message<v1::Job>("id: 'aa' state: JOB_STATE_CANCELLED"));
  EXPECT_EQ(expire_inputs(storage, day), 1U);
  EXPECT_TRUE(storage.inputs.contains(used));

  age("artifacts/" + put(storage.artifacts, "old"));
  const std::string fresh = put(storage.artifacts, "fresh");
  EXPECT_EQ(expire_artifacts(storage, day), 1U);
  EXPECT_TRUE(storage.artifacts.contains(fresh));
}

TEST_F(Upkeep, OldSamplesGoInWhateverOrderTheyCameAndTheirResultsStay) {
  constexpr int count = 2400;
  storage.database.write([](Connection& connection) {
    auto result = message<v1::Result>("timing { median_s: 2 } samples { seconds: [1, 2, 3] }");
    for (int i = 0; i < count; ++i) {
      result.set_id(fmt::format("{:04}", i));
      result.mutable_started_at()->set_seconds(i % 2 == 0 ? std::time(nullptr) : 1000);
      append_result(connection, result);
    }
  });
  EXPECT_EQ(expire_samples(storage, day, {}), std::size_t{count / 2});
  EXPECT_EQ(expire_samples(storage, day, {}), 0U);
  EXPECT_TRUE(storage.results.get("2398").has_samples());
  EXPECT_FALSE(storage.results.get("2399").has_samples());
  EXPECT_EQ(storage.results.get("2399").timing().median_s(), 2);
}

// Each holds what schemas/record.sh did with the release of its time.
void expect_recorded_contents(Storage& storage) {
  const auto tagged =
      message<v1::QueryResultsRequest>("filter { workload: 'fake' tags { key: 'k' value: 'v' } }");
  const v1::QueryResultsResponse found = storage.results.find(tagged, literal_spelling);
  ASSERT_EQ(found.results_size(), 2);
  EXPECT_EQ(found.results(0).node_id(), storage.database.node_id());
  EXPECT_GT(found.results(0).timing().median_s(), 0);
  EXPECT_EQ(storage.jobs.get(found.results(0).job_id()).job.state(), v1::JOB_STATE_SUCCEEDED);
  EXPECT_EQ(storage.jobs.cases(storage.jobs.ids_in_state(v1::JOB_STATE_QUEUED).at(0)).size(), 1U);
  EXPECT_EQ(storage.tokens.all().at(0).token.name(), "reader");

  v1::Result next = found.results(0);
  next.set_id(random_id());
  storage.jobs.record_result(next);
  EXPECT_EQ(storage.results.find(tagged, literal_spelling).results_size(), 3);
}

TEST(ReleasedSchemas, EachOpensWithItsData) {
  for (const auto& entry : std::filesystem::directory_iterator(BENCHD_SCHEMAS)) {
    if (entry.path().extension() != ".sql") {
      continue;
    }
    SCOPED_TRACE(entry.path());
    const TemporaryDirectory directory;
    SQLite::Database((directory / "benchd.db").native(),
                     SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE)
        .exec(file_content(entry.path()));
    Storage storage(directory.path());
    expect_recorded_contents(storage);
  }
}

TEST(ReleasedSchemas, IncludeThePresentOne) {
  EXPECT_TRUE(std::filesystem::exists(
      fmt::format("{}/{:03}.sql", BENCHD_SCHEMAS, released_migrations().size())))
      << "run tests/storage/schemas/record.sh";
}

}  // namespace
}  // namespace benchd::storage
