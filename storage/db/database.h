#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <mutex>
#include <stop_token>
#include <string>
#include <vector>

#include "storage/migrations/migrations.h"

namespace benchd::storage {

class Connection;

enum class Journal : std::uint8_t {
  write_ahead,  // readers and the writer do not wait for each other
  rollback,     // for network file systems, which cannot share a write-ahead log's index
};

// One writer and a few readers, for use from any thread.
class Database {
 public:
  using Work = std::function<void(Connection&)>;

  // Creates the file, or copies it to FILE.schema-VERSION and brings it up to date. One from a
  // newer release is refused untouched.
  Database(std::filesystem::path file, Journal journal,
           Migrations migrations = released_migrations(), const Work& after_migrating = {});
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;
  ~Database();

  // Each is one transaction. A write is on the disk when this returns.
  void write(const Work& work);
  void read(const Work& work);

  // What was read after this was taken holds for as long as it stays the same.
  [[nodiscard]] std::uint64_t write_count() const { return write_count_; }

  std::string node_id();

  // Empties the caches of the connections that are not in use.
  void release_memory();
  // Gives unused pages back to the file system, and returns how many bytes that was.
  std::uint64_t shrink(const std::stop_token& stop);
  // A file that release 0.1 made cannot shrink until this has rewritten it, once. That renumbers
  // rows, so nothing may be reading the log yet.
  void allow_shrinking();

  // Writes the database as of one moment to a new file. With a rollback journal, all else waits.
  // The error is of the kind `over_limit` if the copy cannot be written.
  void copy_to(const std::filesystem::path& target);

  // Gives the next bytes of a file, and none at its end.
  using Chunks = std::function<std::string()>;
  // The same with no room on any disk: the file as it is, and a write-ahead log that goes with it.
  // A transaction stays open meanwhile, which with a rollback journal keeps writers out.
  void read_in_place(const std::function<void(const Chunks& file, std::string_view log)>& take);

 private:
  void transact(Connection& connection, const Work& work) const;
  void keep_before_migrating(std::size_t known);
  void migrate(Migrations migrations, const Work& afterwards);

  std::filesystem::path file_;
  Journal journal_;
  std::mutex writer_mutex_;
  std::unique_ptr<Connection> writer_;
  std::atomic<std::uint64_t> write_count_ = 0;
  std::mutex readers_mutex_;
  std::condition_variable reader_returned_;
  std::vector<std::unique_ptr<Connection>> idle_readers_;
};

}  // namespace benchd::storage
