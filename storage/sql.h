#pragma once

// What the stores share. Nothing outside storage/ includes this.

#include <SQLiteCpp/Column.h>
#include <SQLiteCpp/Database.h>
#include <SQLiteCpp/Statement.h>
#include <google/protobuf/message_lite.h>

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "storage/database.h"

namespace benchd::storage {

using Message = google::protobuf::MessageLite;
// A message is stored as its serialised bytes; a null one as NULL.
using Value = std::variant<std::int64_t, std::string, const Message*>;
using Values = std::vector<Value>;
using Row = SQLite::Statement;

// Stays well inside gRPC's 4 MiB, even when one large record comes on top.
inline constexpr std::size_t page_bytes = std::size_t{1} << 20;

Row query(Connection& connection, const std::string& sql, const Values& values);
void execute(Connection& connection, const std::string& sql, const Values& values);
// Adds the fields stored in a column to `message`.
void merge_column(const Row& row, int column, Message& message);

// Returns the record's sequence number.
std::int64_t append_to_log(Connection& connection, std::string_view kind, const std::string& id,
                           const std::string& node_id, const Message& record);

// `select_ids` is a SELECT of `id` with a WHERE clause. `noun` names the thing in errors.
std::string resolve_prefix(Connection& connection, const std::string& select_ids,
                           std::string_view noun, const std::string& prefix);

// A WHERE clause under construction.
class Conditions {
 public:
  void add(std::string_view sql, const Values& values);
  // An empty value does not filter.
  void add_equal(std::string_view column, const std::string& value);
  void add_prefix(std::string_view column, const std::string& prefix);

  [[nodiscard]] const std::string& sql() const { return sql_; }
  [[nodiscard]] const Values& values() const { return values_; }

 private:
  std::string sql_ = "1";
  Values values_;
};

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
