#pragma once

// Nothing outside storage/ includes this.

#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <vector>

#include "storage/label_sets.h"
#include "storage/result_index.h"

namespace benchd::storage {

// Places in the log, both included.
struct SeqRange {
  std::int64_t first = 0;
  std::int64_t last = std::numeric_limits<std::int64_t>::max();
};

// A filter, turned into the ids that the index knows. It lasts for one transaction.
class ResultSearch {
 public:
  ResultSearch(Connection& connection, const v1::ResultFilter& filter, const Spellings& spellings);

  // The places of the first `count` matches, beginning at `from` if that is given.
  [[nodiscard]] std::vector<std::int64_t> page(std::optional<std::int64_t> from, bool ascending,
                                               std::size_t count) const;
  // By series id: a range that holds all of its matches within `part`, or nothing if it is known to
  // have none there.
  [[nodiscard]] std::vector<std::optional<SeqRange>> ranges_by_series(SeqRange part) const;
  // The matches of one series, newest first, for as long as `take` returns true.
  void walk_history(std::int64_t series, SeqRange range,
                    const std::function<bool(const Run&)>& take) const;

 private:
  // Tested for every entry of a scan, so it is a table and not a search.
  class IdSet {
   public:
    IdSet() = default;
    explicit IdSet(const SetIds& ids);
    [[nodiscard]] bool holds(std::uint32_t id) const {
      return holds_all_ || (id < members_.size() && members_[id] != 0);
    }
    [[nodiscard]] bool holds_all() const { return holds_all_; }

   private:
    bool holds_all_ = true;
    std::vector<std::uint8_t> members_;
  };

  IdSet choose_sets(const SetIds& ids);
  void choose_series(const v1::ResultFilter& filter);
  void choose_submission(const v1::ResultFilter& filter);
  void narrow(SeqRange range);
  [[nodiscard]] bool has_few_series() const;
  [[nodiscard]] bool accepts(std::int64_t seq, const OutlineEntry& entry) const;
  [[nodiscard]] std::vector<std::int64_t> newest_in_histories(SeqRange range,
                                                              std::size_t count) const;
  template <typename Take>
  void walk_outline(SeqRange range, bool ascending, const Take& take) const;

  Connection& connection_;
  IdSet setups_;
  IdSet occasions_;
  IdSet series_;
  std::vector<std::uint32_t> series_ids_;  // sorted; empty if any will do
  std::int64_t series_runs_ = 0;           // how many they have in all
  std::vector<std::int64_t> seqs_;         // sorted; empty if any will do
  std::int64_t since_us_ = std::numeric_limits<std::int64_t>::min();
  std::int64_t until_us_ = std::numeric_limits<std::int64_t>::max();
  SeqRange range_;
};

}  // namespace benchd::storage
