#include "storage/db/database.h"

#include <sqlite3.h>

#include <array>

#include "storage/db/sql.h"
#include "tests/storage/fixtures.h"

namespace benchd::storage {
namespace {

using testing::HasSubstr;

constexpr std::array<std::string_view, 3> scripts{
    "CREATE TABLE t (a); INSERT INTO t VALUES ('old')", "ALTER TABLE t ADD b DEFAULT 'new'",
    "this is not SQL"};

std::string value_of(Database& database, const std::string& sql) {
  std::string value;
  database.read([&](Connection& connection) { value = connection.execAndGet(sql).getString(); });
  return value;
}

class DatabaseTest : public testing::Test {
 protected:
  // As the release that knew the first `count` scripts.
  Database open(std::size_t count) {
    return {file, Journal::write_ahead, Migrations(scripts).first(count)};
  }

  TemporaryDirectory directory;
  std::filesystem::path file = directory / "benchd.db";
};

TEST_F(DatabaseTest, AnUpgradeRunsOnlyTheNewScriptsAndKeepsTheData) {
  open(1);
  Database upgraded = open(2);
  EXPECT_EQ(value_of(upgraded, "SELECT group_concat(a || b) FROM t"), "oldnew");
  EXPECT_EQ(value_of(upgraded, "PRAGMA user_version"), "2");
}

TEST_F(DatabaseTest, AnUpgradeFirstKeepsAPrivateCopyThatTheOldReleaseCanOpen) {
  open(1);
  open(2);
  open(2);
  EXPECT_FALSE(std::filesystem::exists(directory / "benchd.db.schema-0"));
  EXPECT_FALSE(std::filesystem::exists(directory / "benchd.db.schema-2"));
  file = directory / "benchd.db.schema-1";
  using std::filesystem::perms;
  EXPECT_EQ(std::filesystem::status(file).permissions(), perms::owner_read | perms::owner_write);
  Database old = open(1);
  EXPECT_EQ(value_of(old, "SELECT a FROM t"), "old");
}

TEST_F(DatabaseTest, AFailedUpgradeLeavesWhatTheOldReleaseCanOpen) {
  open(1);
  EXPECT_THAT(error_from(ErrorKind::internal, [&] { open(3); }), HasSubstr("syntax error"));
  Database old = open(1);
  EXPECT_EQ(value_of(old, "SELECT count(*) FROM pragma_table_info('t')"), "1");
}

TEST_F(DatabaseTest, ANewerDatabaseIsRefusedUntouched) {
  open(2);
  const std::string before = file_content(file);
  EXPECT_THAT(error_from(ErrorKind::unsupported, [&] { open(1); }),
              HasSubstr("newer benchd (schema version 2; this one knows up to 1)"));
  EXPECT_EQ(file_content(file), before);
  EXPECT_FALSE(std::filesystem::exists(directory / "benchd.db-wal"));
}

TEST_F(DatabaseTest, SoIsOneThatTheNewerReleaseLeftInACrash) {
  open(2).write([](Connection& connection) {
    sqlite3_db_config(connection.getHandle(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
  });
  const std::string before = file_content(file);
  const std::string log_before = file_content(directory / "benchd.db-wal");
  ASSERT_FALSE(log_before.empty());
  error_from(ErrorKind::unsupported, [&] { open(1); });
  EXPECT_EQ(file_content(file), before);
  EXPECT_EQ(file_content(directory / "benchd.db-wal"), log_before);
}

TEST_F(DatabaseTest, AFileThatIsNoDatabaseIsNamedAndKept) {
  const std::string text(5000, 'x');
  std::ofstream(file) << text;
  EXPECT_THAT(error_from(ErrorKind::internal, [&] { open(1); }),
              testing::AllOf(HasSubstr(file.native()), HasSubstr("--restore")));
  EXPECT_EQ(file_content(file), text);
}

TEST_F(DatabaseTest, AWriteThatThrowsChangesNothing) {
  Database database = open(1);
  error_from(ErrorKind::denied, [&] {
    database.write([](Connection& connection) {
      connection.exec("DELETE FROM t");
      fail(ErrorKind::denied, "no");
    });
  });
  EXPECT_EQ(value_of(database, "SELECT count(*) FROM t"), "1");
}

TEST_F(DatabaseTest, ReadersAtOnceNeedNoFurtherDescriptors) {
  const auto descriptors = [] {
    return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
  };
  Database database = open(1);
  const auto before = descriptors();
  database.read([&](Connection&) { EXPECT_EQ(value_of(database, "SELECT a FROM t"), "old"); });
  EXPECT_EQ(descriptors(), before);
}

TEST_F(DatabaseTest, ReleasingMemoryDropsTheKeptStatements) {
  Database database(file, Journal::write_ahead);
  std::vector<bool> found_statements;
  const auto work = [&](Connection& connection) {
    found_statements.push_back(sqlite3_next_stmt(connection.getHandle(), nullptr) != nullptr);
    execute(connection, "SELECT id FROM this_node WHERE id = ?", {"none"});
  };
  for (const auto transact : {&Database::read, &Database::write}) {
    found_statements.clear();
    (database.*transact)(work);
    (database.*transact)(work);
    database.release_memory();
    (database.*transact)(work);
    EXPECT_EQ(found_statements, (std::vector{false, true, false}));
  }
}

TEST_F(DatabaseTest, CommitsAreFullySynchronous) {
  open(1).write([](Connection& connection) {
    EXPECT_EQ(connection.execAndGet("PRAGMA synchronous").getInt(), 2);
  });
}

TEST_F(DatabaseTest, TheNodeIdLastsAlsoAcrossAMoveToANetworkFileSystem) {
  const std::string id = Database(file, Journal::write_ahead).node_id();
  EXPECT_THAT(id, testing::MatchesRegex("[0-9a-f]{32}"));
  Database moved(file, Journal::rollback);
  EXPECT_EQ(moved.node_id(), id);
  EXPECT_EQ(value_of(moved, "PRAGMA journal_mode"), "delete");
}

}  // namespace
}  // namespace benchd::storage
