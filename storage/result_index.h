#pragma once

// The layout of the index, and its writing. Nothing outside storage/ includes this.

#include <bit>
#include <cstdint>
#include <cstring>
#include <type_traits>
#include <vector>

#include "storage/series_store.h"
#include "storage/sql.h"

namespace benchd::storage {

struct [[gnu::packed]] OutlineEntry {
  std::int64_t started_at_us;
  std::uint32_t series;
  std::uint32_t setup;
  std::uint32_t occasion;
};

// A block fills one page of the database.
inline constexpr std::int64_t entries_per_block = 200;

static_assert(sizeof(OutlineEntry) == 20 && sizeof(Run) == 88 &&
                  std::endian::native == std::endian::little,
              "these are stored, so another layout needs a migration");

template <typename Item>
void read_array(const Row& row, int column, std::vector<Item>& items) {
  static_assert(std::is_trivially_copyable_v<Item>);
  const SQLite::Column blob = row.getColumn(column);
  items.resize(static_cast<std::size_t>(blob.getBytes()) / sizeof(Item));
  std::memcpy(items.data(), blob.getBlob(), items.size() * sizeof(Item));
}

std::int64_t microseconds(const google::protobuf::Timestamp& time);

// Gathers entries of log_outline, so that a transaction rewrites each block once.
class Outline {
 public:
  explicit Outline(Connection& connection) : connection_(connection) {}

  void add(std::int64_t seq, const OutlineEntry& entry);
  // Due before the transaction ends, and before anything else adds to the outline.
  void flush();

 private:
  Connection& connection_;
  std::int64_t first_seq_ = 0;
  // For each place from there on, within one block.
  std::vector<OutlineEntry> entries_;
};

// Results must be indexed in the order of the log.
void index_result(Connection& connection, std::int64_t seq, const v1::Result& result,
                  Outline& outline);

}  // namespace benchd::storage
