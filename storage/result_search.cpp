#include "storage/result_search.h"

#include <fmt/format.h>

#include <algorithm>
#include <queue>
#include <ranges>
#include <set>
#include <sstream>

#include "common/error.h"

namespace benchd::storage {
namespace {

OutlineEntry entry_of(std::uint32_t series, const Run& run) {
  return {.started_at_us = run.started_at_us,
          .series = series,
          .setup = run.setup,
          .occasion = run.occasion};
}

constexpr SeqRange no_seqs{.first = 1, .last = 0};

// Each item is "all", a name, or failing that an id or its start.
void add_node_condition(Connection& connection, const std::string& list, Conditions& conditions) {
  constexpr std::ptrdiff_t most_nodes = 1000;
  if (std::ranges::count(list, ',') >= most_nodes) {
    fail(ErrorKind::over_limit, "a query can name at most {} nodes", most_nodes);
  }
  std::set<std::string> items{list};  // a name may itself hold a comma
  std::istringstream text(list);
  for (std::string item; std::getline(text, item, ',');) {
    items.insert(item);
  }
  items.erase("");
  if (items.empty() || items.contains("all")) {
    return;
  }
  Values ids{list};
  for (const std::string& item : items) {
    // A node known by name alone has that for its id, and a part of a name is not enough.
    Row row = query(connection,
                    "SELECT DISTINCT node_id FROM node_names WHERE name = ?1 OR "
                    "(node_id != name AND substr(node_id, 1, length(?1)) = lower(?1) "
                    "AND NOT EXISTS (SELECT 1 FROM node_names WHERE name = ?1))",
                    {item});
    while (row.executeStep()) {
      ids.emplace_back(row.getColumn(0).getString());
    }
  }
  const std::vector<char> marks(ids.size(), '?');
  conditions.add(fmt::format("node_id IN ({})", fmt::join(marks, ", ")), ids);
}

}  // namespace

ResultSearch::IdSet::IdSet(const SetIds& ids) : holds_all_(!ids) {
  if (ids && !ids->empty()) {
    members_.resize(std::size_t{ids->back()} + 1);
    for (const std::uint32_t id : *ids) {
      members_[id] = 1;
    }
  }
}

ResultSearch::ResultSearch(Connection& connection, const v1::ResultFilter& filter,
                           const Spellings& spellings)
    : connection_(connection) {
  setups_ = choose_sets(find_setups(connection, filter, spellings));
  occasions_ = choose_sets(find_occasions(connection, filter));
  if (filter.has_since()) {
    since_us_ = microseconds(filter.since());
  }
  if (filter.has_until()) {
    until_us_ = microseconds(filter.until());
  }
  choose_series(filter);
  choose_submission(filter);
}

void ResultSearch::narrow(SeqRange range) {
  range_ = {.first = std::max(range_.first, range.first),
            .last = std::min(range_.last, range.last)};
}

ResultSearch::IdSet ResultSearch::choose_sets(const SetIds& ids) {
  if (ids && ids->empty()) {
    narrow(no_seqs);
  } else if (const auto block = last_block_of(connection_, ids)) {
    narrow({.last = (*block + 1) * entries_per_block - 1});
  }
  return IdSet(ids);
}

void ResultSearch::choose_series(const v1::ResultFilter& filter) {
  Conditions conditions;
  conditions.add_equal("series_key", filter.series_key());
  add_node_condition(connection_, filter.node(), conditions);
  if (is_device_id(filter.device())) {
    conditions.add_prefix("device_id", filter.device());
  }
  if (conditions.values().empty()) {
    return;
  }
  Row row =
      query(connection_,
            "SELECT id, oldest_seq, newest_seq, run_count FROM series WHERE " + conditions.sql(),
            conditions.values());
  SeqRange all{.first = std::numeric_limits<std::int64_t>::max(), .last = 0};
  while (row.executeStep()) {
    series_ids_.push_back(row.getColumn(0).getUInt());
    all.first = std::min(all.first, row.getColumn(1).getInt64());
    all.last = std::max(all.last, row.getColumn(2).getInt64());
    series_runs_ += row.getColumn(3).getInt64();
  }
  std::ranges::sort(series_ids_);
  series_ = IdSet(series_ids_);
  narrow(all);
}

void ResultSearch::choose_submission(const v1::ResultFilter& filter) {
  Conditions conditions;
  conditions.add_equal("job_id", filter.job_id());
  conditions.add_equal("request_id", filter.request_id());
  if (conditions.values().empty()) {
    return;
  }
  Row row = query(connection_, "SELECT seq FROM results WHERE " + conditions.sql() + " ORDER BY 1",
                  conditions.values());
  while (row.executeStep()) {
    seqs_.push_back(row.getColumn(0).getInt64());
  }
  narrow(seqs_.empty() ? no_seqs : SeqRange{.first = seqs_.front(), .last = seqs_.back()});
}

// Their whole histories are then read sooner than the outline is scanned for so rare a thing.
bool ResultSearch::has_few_series() const {
  // Labels thin the matches out further, which lengthens a scan but not the histories.
  const std::int64_t few_runs = setups_.holds_all() && occasions_.holds_all() ? 4000 : 20'000;
  constexpr std::size_t few_series = 150;
  return !series_ids_.empty() && series_ids_.size() <= few_series && series_runs_ <= few_runs;
}

inline bool ResultSearch::accepts(std::int64_t seq, const OutlineEntry& entry) const {
  return setups_.holds(entry.setup) && series_.holds(entry.series) &&
         occasions_.holds(entry.occasion) && entry.series != 0 &&
         entry.started_at_us >= since_us_ && entry.started_at_us < until_us_ &&
         (seqs_.empty() || std::ranges::binary_search(seqs_, seq));
}

template <typename Take>
void ResultSearch::walk_outline(SeqRange range, bool ascending, const Take& take) const {
  if (range.first > range.last) {
    return;
  }
  Row row = query(
      connection_,
      std::string("SELECT block, entries FROM log_outline INDEXED BY log_outline_times "
                  "WHERE block BETWEEN ? AND ? AND latest_us >= ? AND earliest_us < ? "
                  "ORDER BY block ") +
          (ascending ? "ASC" : "DESC"),
      {range.first / entries_per_block, range.last / entries_per_block, since_us_, until_us_});
  std::vector<OutlineEntry> entries;
  while (row.executeStep()) {
    const std::int64_t base = row.getColumn(0).getInt64() * entries_per_block;
    read_array(row, 1, entries);
    const std::int64_t low = std::max(range.first, base);
    const std::int64_t high = std::min(range.last, base + std::ssize(entries) - 1);
    const std::int64_t step = ascending ? 1 : -1;
    for (std::int64_t seq = ascending ? low : high; low <= seq && seq <= high; seq += step) {
      const OutlineEntry& entry = entries[static_cast<std::size_t>(seq - base)];
      if (accepts(seq, entry) && !take(seq, entry.series)) {
        return;
      }
    }
  }
}

void ResultSearch::walk_history(std::int64_t series, SeqRange range,
                                const std::function<bool(const Run&)>& take) const {
  if (range.first > range.last) {
    return;
  }
  Row row = query(connection_,
                  "SELECT runs FROM series_runs WHERE series = ? AND first_seq <= ? "
                  "ORDER BY first_seq DESC",
                  {series, range.last});
  std::vector<Run> runs;
  while (row.executeStep()) {
    read_array(row, 0, runs);
    for (const Run& run : std::views::reverse(runs)) {
      const OutlineEntry entry = entry_of(static_cast<std::uint32_t>(series), run);
      const bool is_match =
          range.first <= run.seq && run.seq <= range.last && accepts(run.seq, entry);
      if ((is_match && !take(run)) || run.seq <= range.first) {
        return;
      }
    }
  }
}

// Always reads on in the series that has been read least far back, so that none is read further
// than the page reaches.
std::vector<std::int64_t> ResultSearch::newest_in_histories(SeqRange range,
                                                            std::size_t count) const {
  static const std::string select =
      "SELECT first_seq, runs FROM series_runs WHERE series = ? AND first_seq <= ? "
      "ORDER BY first_seq DESC LIMIT 1";
  // Each series, after the last place that it has not been read for.
  std::priority_queue<std::pair<std::int64_t, std::uint32_t>> unread;
  for (const std::uint32_t series : series_ids_) {
    unread.emplace(range.last, series);
  }
  std::set<std::int64_t> found;
  std::vector<Run> runs;
  while (!unread.empty() && unread.top().first >= range.first) {
    const auto [last, series] = unread.top();
    unread.pop();
    Row row = query(connection_, select, {std::int64_t{series}, last});
    if (!row.executeStep()) {
      continue;
    }
    unread.emplace(row.getColumn(0).getInt64() - 1, series);
    read_array(row, 1, runs);
    for (const Run& run : runs) {
      if (range.first <= run.seq && run.seq <= last && accepts(run.seq, entry_of(series, run))) {
        found.insert(run.seq);
      }
    }
    while (found.size() > count) {
      range.first = found.extract(found.begin()).value() + 1;
    }
  }
  return {found.rbegin(), found.rend()};
}

std::vector<std::int64_t> ResultSearch::page(std::optional<std::int64_t> from, bool ascending,
                                             std::size_t count) const {
  SeqRange range = range_;
  if (from && ascending) {
    range.first = std::max(range.first, *from);
  } else if (from) {
    range.last = std::min(range.last, *from);
  }
  std::vector<std::int64_t> found;
  if (!has_few_series()) {
    walk_outline(range, ascending, [&](std::int64_t seq, std::uint32_t /*series*/) {
      found.push_back(seq);
      return found.size() < count;
    });
    return found;
  }
  if (!ascending) {
    return newest_in_histories(range, count);
  }
  for (const std::uint32_t series : series_ids_) {
    walk_history(series, range, [&](const Run& run) {
      found.push_back(run.seq);
      return true;
    });
  }
  std::ranges::sort(found);
  found.resize(std::min(found.size(), count));
  return found;
}

std::vector<std::optional<SeqRange>> ResultSearch::ranges_by_series(SeqRange part) const {
  part = {.first = std::max(part.first, range_.first), .last = std::min(part.last, range_.last)};
  std::vector<std::optional<SeqRange>> ranges;
  const auto range_of = [&](std::size_t series) -> std::optional<SeqRange>& {
    if (series >= ranges.size()) {
      ranges.resize(series + 1);
    }
    return ranges[series];
  };
  if (has_few_series() && part.first <= part.last) {
    for (const std::uint32_t series : series_ids_) {
      range_of(series) = part;
    }
    return ranges;
  }
  walk_outline(part, true, [&](std::int64_t seq, std::uint32_t series) {
    if (std::optional<SeqRange>& range = range_of(series)) {
      range->last = seq;
    } else {
      range = {.first = seq, .last = seq};
    }
    return true;
  });
  return ranges;
}

}  // namespace benchd::storage
