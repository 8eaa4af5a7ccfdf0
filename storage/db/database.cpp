#include "storage/db/database.h"

#include <SQLiteCpp/Transaction.h>
#include <fcntl.h>
#include <sqlite3.h>

#include <algorithm>
#include <cstring>
#include <fstream>

#include "common/error.h"
#include "common/os/file_descriptor.h"
#include "storage/db/sql.h"

namespace benchd::storage {
namespace {

constexpr int busy_timeout_ms = 5000;
constexpr int reader_count = 4;

std::unique_ptr<Connection> connect(const std::filesystem::path& file, int flags) {
  // Counting its memory would make every allocation of every connection take one lock.
  [[maybe_unused]] static const int configured = sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
  // One thread at a time uses a connection, so it needs no lock of its own.
  return std::make_unique<Connection>(file.c_str(), flags | SQLite::OPEN_NOMUTEX, busy_timeout_ms);
}

std::string with_remedy(const SQLite::Exception& error) {
  const std::string cause = error.what();
  switch (error.getErrorCode()) {
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
      return fmt::format("{}; {}", cause, damage_remedy);
    case SQLITE_READONLY:
    case SQLITE_IOERR:
    case SQLITE_CANTOPEN:
      return cause + "; check that it is writable, and that its disk has room";
    default:
      return error.what();
  }
}

std::size_t schema_version(Connection& connection) {
  return connection.execAndGet("PRAGMA user_version").getUInt();
}

void refuse_newer(Connection& connection, const std::filesystem::path& file, std::size_t known) {
  const std::size_t found = schema_version(connection);
  if (found <= known) {
    return;
  }
  // Closing would otherwise move what the newer release left in the write-ahead log into the file.
  std::error_code absent;
  const bool has_log = std::filesystem::file_size(file.native() + "-wal", absent) > 0 && !absent;
  sqlite3_db_config(connection.getHandle(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, has_log ? 1 : 0,
                    nullptr);
  fail(ErrorKind::unsupported,
       "{} was written by a newer benchd (schema version {}; this one knows up to {}). It is "
       "unchanged: upgrade benchd, or use another state directory",
       file.native(), found, known);
}

}  // namespace

Database::Database(std::filesystem::path file, Journal journal, Migrations migrations,
                   const Work& after_migrating)
    : file_(std::move(file)), journal_(journal) {
  try {
    writer_ = connect(file_, SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE);
    refuse_newer(*writer_, file_, migrations.size());
    using std::filesystem::perms;
    std::filesystem::permissions(file_, perms::owner_read | perms::owner_write);
    if (schema_version(*writer_) == 0) {
      writer_->exec("PRAGMA auto_vacuum = INCREMENTAL");
    }
    writer_->exec(journal == Journal::write_ahead ? "PRAGMA journal_mode = WAL"
                                                  : "PRAGMA journal_mode = DELETE");
    writer_->exec("PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON");
    // A batch of copied results fits in the cache, and several share one checkpoint.
    writer_->exec(
        "PRAGMA cache_size = -32000; PRAGMA wal_autocheckpoint = 16000; "
        "PRAGMA journal_size_limit = 100000000");
    keep_before_migrating(migrations.size());
    migrate(migrations, after_migrating);
    for (int i = 0; journal == Journal::write_ahead && i < reader_count; ++i) {
      idle_readers_.push_back(connect(file_, SQLite::OPEN_READONLY));
      // The first read opens the log, which could fail later, when clients hold every descriptor.
      // It also parses the schema, whose small blocks would then pin pages all over the heap.
      idle_readers_.back()->exec("SELECT 1 FROM sqlite_master LIMIT 1");
    }
  } catch (const SQLite::Exception& error) {
    fail(ErrorKind::internal, "cannot open the database {}: {}", file_.native(),
         with_remedy(error));
  } catch (const std::filesystem::filesystem_error& error) {
    fail(ErrorKind::internal, "cannot open the database {}: {}", file_.native(),
         error.code().message());
  }
}

Database::~Database() = default;

void Database::copy_to(const std::filesystem::path& target) {
  const FileDescriptor copy(::open(target.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!copy) {
    fail(ErrorKind::over_limit, "cannot create {}: {}", target.native(), std::strerror(errno));
  }
  try {
    std::unique_lock lock(writer_mutex_, std::defer_lock);
    if (journal_ == Journal::rollback) {
      lock.lock();
    }
    execute(*connect(file_, SQLite::OPEN_READONLY), "VACUUM INTO ?", {target.native()});
    if (::fsync(copy.get()) != 0) {
      throw std::system_error(errno, std::generic_category());
    }
  } catch (const std::exception& error) {
    ::unlink(target.c_str());
    const auto* known = dynamic_cast<const SQLite::Exception*>(&error);
    const bool is_damaged = known != nullptr && known->getErrorCode() == SQLITE_CORRUPT;
    fail(is_damaged ? ErrorKind::internal : ErrorKind::over_limit,
         "cannot copy the database to {}: {}", target.native(), error.what());
  }
}

// While the transaction lasts, a checkpoint changes only pages that the copy of the log replaces.
void Database::read_in_place(const std::function<void(const Chunks&, std::string_view)>& take) {
  std::unique_lock lock(writer_mutex_);
  const auto reader = connect(file_, SQLite::OPEN_READONLY);
  transact(*reader, [&](Connection& connection) {
    schema_version(connection);
    std::string log;
    if (journal_ == Journal::write_ahead) {
      const std::string path = file_.native() + "-wal";
      log.resize(std::filesystem::file_size(path));
      if (!std::ifstream(path, std::ios::binary).read(log.data(), std::ssize(log))) {
        fail_system_call("read", path);
      }
    }
    // Through SQLite's descriptor: closing another would drop all this process's locks on the file.
    sqlite3_file* file = nullptr;
    sqlite3_file_control(connection.getHandle(), "main", SQLITE_FCNTL_FILE_POINTER,
                         static_cast<void*>(&file));
    const auto size = static_cast<std::int64_t>(std::filesystem::file_size(file_));
    lock.unlock();
    std::int64_t offset = 0;
    take(
        [&] {
          const int count = static_cast<int>(std::min<std::int64_t>(size - offset, 64 << 10));
          std::string chunk(static_cast<std::size_t>(count), '\0');
          if (count > 0 && file->pMethods->xRead(file, chunk.data(), count, offset) != SQLITE_OK) {
            fail_system_call("read", file_.native());
          }
          offset += count;
          return chunk;
        },
        log);
  });
}

// The old release cannot open a migrated file, so this is the way back.
void Database::keep_before_migrating(std::size_t known) {
  const std::size_t found = schema_version(*writer_);
  if (found == 0 || found == known) {
    return;
  }
  const std::filesystem::path partial = file_.native() + ".partial";
  std::filesystem::remove(partial);
  copy_to(partial);
  std::filesystem::rename(partial, fmt::format("{}.schema-{}", file_.native(), found));
}

// All in one transaction, so that a failed upgrade leaves a file that the old release can open.
void Database::migrate(Migrations migrations, const Work& afterwards) {
  write([&](Connection& connection) {
    const std::size_t found = schema_version(connection);
    for (std::size_t done = found; done < migrations.size(); ++done) {
      connection.exec(std::string(migrations[done]));
      connection.exec(fmt::format("PRAGMA user_version = {}", done + 1));
    }
    if (afterwards && found < migrations.size()) {
      afterwards(connection);
    }
  });
}

void Database::transact(Connection& connection, const Work& work) const {
  try {
    connection.trim_statements();
    SQLite::Transaction transaction(connection);
    work(connection);
    transaction.commit();
  } catch (const SQLite::Exception& error) {
    fail(ErrorKind::internal, "cannot use the database {}: {}", file_.native(), with_remedy(error));
  }
}

void Database::write(const Work& work) {
  const std::scoped_lock lock(writer_mutex_);
  transact(*writer_, work);
  ++write_count_;
}

void Database::read(const Work& work) {
  if (journal_ == Journal::rollback) {
    const std::scoped_lock lock(writer_mutex_);
    transact(*writer_, work);
    return;
  }
  const auto give_back = [this](Connection* connection) {
    const std::scoped_lock lock(readers_mutex_);
    idle_readers_.emplace_back(connection);
    reader_returned_.notify_one();
  };
  std::unique_lock lock(readers_mutex_);
  reader_returned_.wait(lock, [this] { return !idle_readers_.empty(); });
  const std::unique_ptr<Connection, decltype(give_back)> reader(idle_readers_.back().release(),
                                                                give_back);
  idle_readers_.pop_back();
  lock.unlock();
  transact(*reader, work);
}

void Database::release_memory() {
  if (const std::unique_lock lock(writer_mutex_, std::try_to_lock); lock) {
    writer_->release_memory();
  }
  const std::scoped_lock lock(readers_mutex_);
  for (const auto& reader : idle_readers_) {
    reader->release_memory();
  }
}

void Database::allow_shrinking() {
  const std::scoped_lock lock(writer_mutex_);
  try {
    if (writer_->execAndGet("PRAGMA auto_vacuum").getInt() == 0) {
      writer_->exec("PRAGMA auto_vacuum = INCREMENTAL; VACUUM; PRAGMA wal_checkpoint(TRUNCATE)");
    }
  } catch (const SQLite::Exception& error) {
    fail(ErrorKind::internal, "cannot rewrite the database {}: {}", file_.native(),
         with_remedy(error));
  }
}

std::uint64_t Database::shrink(const std::stop_token& stop) {
  std::uint64_t freed = 0;
  // In steps, so that no other write waits long.
  for (std::int64_t step = 1; step > 0 && !stop.stop_requested(); freed += step) {
    const std::scoped_lock lock(writer_mutex_);
    const auto pragma = [&](const std::string& name) {
      return writer_->execAndGet("PRAGMA " + name).getInt64();
    };
    const std::int64_t pages = pragma("page_count");
    if (pragma("freelist_count") > 0) {
      writer_->exec("PRAGMA incremental_vacuum(4000)");
    }
    step = (pages - pragma("page_count")) * pragma("page_size");
    if (step == 0 && freed > 0) {
      writer_->exec("PRAGMA wal_checkpoint(TRUNCATE)");
    }
  }
  return freed;
}

std::string Database::node_id() {
  std::string id;
  read([&](Connection& connection) {
    id = connection.execAndGet("SELECT id FROM this_node").getString();
  });
  return id;
}

}  // namespace benchd::storage
