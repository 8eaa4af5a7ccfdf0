#include "storage/db/sql.h"

#include <google/protobuf/io/coded_stream.h>
#include <sqlite3.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <charconv>
#include <utility>

#include "common/error.h"

namespace benchd::storage {
namespace {

constexpr std::uint32_t default_page_size = 100;
constexpr std::uint32_t max_page_size = 1000;

void bind_value(Row& statement, int index, const Value& value) {
  if (const auto* number = std::get_if<std::int64_t>(&value)) {
    statement.bind(index, *number);
  } else if (const auto* real = std::get_if<double>(&value)) {
    statement.bind(index, *real);
  } else if (const auto* blob = std::get_if<Blob>(&value)) {
    statement.bind(index, blob->data, static_cast<int>(blob->size));
  } else if (const auto* text = std::get_if<std::string>(&value)) {
    statement.bind(index, *text);
  } else if (const Message* message = std::get<const Message*>(value)) {
    const std::string bytes = message->SerializeAsString();
    statement.bind(index, bytes.data(), static_cast<int>(bytes.size()));
  }
}

SQLite::Statement reuse_or_prepare(Connection& connection, const std::string& sql,
                                   std::vector<SQLite::Statement>& idle) {
  if (idle.empty()) {
    // Room for its return, so that a destructor never allocates.
    idle.reserve(idle.capacity() + 1);
    return {connection, sql};
  }
  SQLite::Statement statement = std::move(idle.back());
  idle.pop_back();
  return statement;
}

}  // namespace

void Connection::trim_statements() {
  constexpr std::size_t most_kept = 256;
  if (idle_.size() > most_kept) {
    idle_.clear();
  }
}

// Statements that were prepared at a busy moment lie all over the heap, and pin its pages.
void Connection::release_memory() {
  idle_.clear();
  sqlite3_db_release_memory(getHandle());
}

Row::Row(Connection& connection, const std::string& sql)
    : Row(connection, sql, connection.idle_[sql]) {}

Row::Row(Connection& connection, const std::string& sql, Connection::Statements& home)
    : Statement(reuse_or_prepare(connection, sql, home)), home_(&home) {
  clearBindings();
}

Row::Row(Row&& other) noexcept
    : Statement(std::move(static_cast<Statement&>(other))),
      home_(std::exchange(other.home_, nullptr)) {}

Row::~Row() {
  if (home_ != nullptr) {
    tryReset();
    home_->push_back(std::move(static_cast<Statement&>(*this)));
  }
}

std::uint32_t page_size(std::uint32_t requested) {
  return requested == 0 ? default_page_size : std::min(requested, max_page_size);
}

std::optional<std::int64_t> parse_page_token(std::string_view token) {
  if (token.empty()) {
    return std::nullopt;
  }
  std::int64_t position = 0;
  const auto [end, error] = std::from_chars(token.begin(), token.end(), position);
  if (error != std::errc{} || end != token.end()) {
    fail(ErrorKind::invalid_input, "'{:.40}' is not a page token that this daemon gave", token);
  }
  return position;
}

Row query(Connection& connection, const std::string& sql, const Values& values) {
  Row statement(connection, sql);
  int index = 0;
  for (const Value& value : values) {
    bind_value(statement, ++index, value);
  }
  return statement;
}

void execute(Connection& connection, const std::string& sql, const Values& values) {
  query(connection, sql, values).exec();
}

void merge_column(const Row& row, int column, Message& message) {
  const SQLite::Column blob = row.getColumn(column);
  google::protobuf::io::CodedInputStream bytes(static_cast<const std::uint8_t*>(blob.getBlob()),
                                               blob.getBytes());
  if (!message.MergeFromCodedStream(&bytes) || !bytes.ConsumedEntireMessage()) {
    throw SQLite::Exception("it holds a damaged " + std::string(message.GetTypeName()),
                            SQLITE_CORRUPT);
  }
}

std::int64_t microseconds(const google::protobuf::Timestamp& time) {
  constexpr std::int64_t far_s = 1'000'000'000'000;  // keeps the product in range
  return std::clamp(time.seconds(), -far_s, far_s) * 1'000'000 + time.nanos() / 1000;
}

std::int64_t append_to_log(Connection& connection, std::string_view kind, const std::string& id,
                           const std::string& node_id, const Message& record) {
  return append_to_log(connection, kind, id, node_id, blob_of(record.SerializeAsString()));
}

std::int64_t append_to_log(Connection& connection, std::string_view kind, const std::string& id,
                           const std::string& node_id, Blob record) {
  execute(connection, "INSERT INTO log (id, kind, node_id, record) VALUES (?, ?, ?, ?)",
          {id, std::string(kind), node_id, record});
  return connection.getLastInsertRowid();
}

std::string resolve_prefix(Connection& connection, const std::string& select_ids,
                           std::string_view noun, const std::string& prefix) {
  if (prefix.empty()) {
    fail(ErrorKind::invalid_input, "a {} id is needed", noun);
  }
  Conditions match;
  match.add_prefix("id", prefix);
  Row row = query(connection, select_ids + " AND " + match.sql() + " LIMIT 2", match.values());
  if (!row.executeStep()) {
    fail(ErrorKind::not_found, "there is no {} '{:.64}'", noun, prefix);
  }
  std::string id = row.getColumn(0).getString();
  if (row.executeStep()) {
    fail(ErrorKind::invalid_input,
         "'{}' is ambiguous: it begins several {} ids, such as {} and {}; give more digits", prefix,
         noun, id, row.getColumn(0).getString());
  }
  return id;
}

void Conditions::add(std::string_view sql, const Values& values) {
  sql_ += fmt::format(" AND ({})", sql);
  values_.insert(values_.end(), values.begin(), values.end());
}

void Conditions::add_equal(std::string_view column, const std::string& value) {
  if (!value.empty()) {
    add(fmt::format("{} = ?", column), {value});
  }
}

void Conditions::add_prefix(std::string_view column, const std::string& prefix) {
  // Ids are lower-case ASCII, and '~' sorts after every character in them.
  const std::string lower = boost::to_lower_copy(prefix);
  add(fmt::format("{0} >= ? AND {0} < ?", column), {lower, lower + '~'});
}

std::string read_page(Connection& connection, const std::string& select, Conditions conditions,
                      std::string_view order_column, const PageRequest& page,
                      const std::function<std::size_t(const Row&)>& take) {
  if (const auto position = parse_page_token(page.token)) {
    conditions.add(fmt::format("{} {} ?", order_column, page.ascending ? ">=" : "<="), {*position});
  }
  const std::uint32_t size = page_size(page.size);
  Row row = query(connection,
                  fmt::format("{} WHERE {} ORDER BY {} {} LIMIT {}", select, conditions.sql(),
                              order_column, page.ascending ? "ASC" : "DESC", size + 1),
                  conditions.values());
  std::size_t bytes = 0;
  for (std::uint32_t taken = 0; row.executeStep(); ++taken) {
    if (taken == size || bytes >= page_bytes) {
      return row.getColumn(0).getString();
    }
    bytes += take(row);
  }
  return {};
}

}  // namespace benchd::storage
