#pragma once

// What the stores share. Nothing outside storage/ includes this.

#include <SQLiteCpp/Column.h>
#include <SQLiteCpp/Database.h>
#include <SQLiteCpp/Statement.h>
#include <google/protobuf/message_lite.h>
#include <google/protobuf/timestamp.pb.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <variant>
#include <vector>

#include "storage/db/database.h"

namespace benchd::storage {

inline constexpr std::string_view damage_remedy =
    "move the state directory aside, and fill a new one with benchd --restore";

using Message = google::protobuf::MessageLite;
struct Blob {
  const void* data;
  std::size_t size;
};
inline Blob blob_of(std::string_view bytes) { return {.data = bytes.data(), .size = bytes.size()}; }
// A message is stored as its serialised bytes; a null one as NULL.
using Value = std::variant<std::int64_t, double, std::string, Blob, const Message*>;
using Values = std::vector<Value>;

// Keeps its statements, since preparing one costs several times as much as running it.
class Connection : public SQLite::Database {
 public:
  using SQLite::Database::Database;

  // Bounds what is kept. No Row may be alive.
  void trim_statements();
  // Drops the statements and cached pages. No Row may be alive.
  void release_memory();

 private:
  friend class Row;
  using Statements = std::vector<SQLite::Statement>;

  std::unordered_map<std::string, Statements> idle_;
};

// A statement on loan from its connection. It must end before its transaction does.
class Row : public SQLite::Statement {
 public:
  Row(Connection& connection, const std::string& sql);
  Row(Row&& other) noexcept;
  Row& operator=(Row&&) = delete;
  ~Row();

 private:
  Row(Connection& connection, const std::string& sql, Connection::Statements& home);

  Connection::Statements* home_;
};

// Stays well inside gRPC's 4 MiB, even when one large record comes on top.
inline constexpr std::size_t page_bytes = std::size_t{1} << 20;

Row query(Connection& connection, const std::string& sql, const Values& values);
void execute(Connection& connection, const std::string& sql, const Values& values);
// Adds the fields stored in a column to `message`.
void merge_column(const Row& row, int column, Message& message);

std::int64_t microseconds(const google::protobuf::Timestamp& time);

// Returns the record's sequence number.
std::int64_t append_to_log(Connection& connection, std::string_view kind, const std::string& id,
                           const std::string& node_id, const Message& record);
std::int64_t append_to_log(Connection& connection, std::string_view kind, const std::string& id,
                           const std::string& node_id, Blob record);

// `select_ids` is a SELECT of `id` with a WHERE clause. `noun` names the thing in errors.
std::string resolve_prefix(Connection& connection, const std::string& select_ids,
                           std::string_view noun, const std::string& prefix);

// A WHERE clause under construction.
class Conditions {
 public:
  void add(std::string_view sql, const Values& values);
  void add(const Conditions& others) { add(others.sql_, others.values_); }
  // An empty value does not filter.
  void add_equal(std::string_view column, const std::string& value);
  void add_prefix(std::string_view column, const std::string& prefix);

  [[nodiscard]] const std::string& sql() const { return sql_; }
  [[nodiscard]] const Values& values() const { return values_; }

 private:
  std::string sql_ = "1";
  Values values_;
};

// What a request's page_size and page_token stand for.
std::uint32_t page_size(std::uint32_t requested);
std::optional<std::int64_t> parse_page_token(std::string_view token);

struct PageRequest {
  std::uint32_t size = 0;
  std::string token;
  bool ascending = false;
};

// Runs `select`, whose first column is `order_column`, from where the token points. `take` gets
// each row and returns the bytes that it adds to the reply. Returns the next page's token, if any.
std::string read_page(Connection& connection, const std::string& select, Conditions conditions,
                      std::string_view order_column, const PageRequest& page,
                      const std::function<std::size_t(const Row&)>& take);

}  // namespace benchd::storage
