#include "storage/results/record_store.h"

#include <fmt/ranges.h>
#include <google/protobuf/util/time_util.h>

#include <algorithm>
#include <span>

#include "common/error.h"
#include "storage/files/digest.h"
#include "storage/results/result_index.h"
#include "storage/results/series_store.h"

namespace benchd::storage {
namespace {

using PlaceSpan = std::span<const std::int64_t>;

// Keeps a record small, and a deletion's hold on the database short.
constexpr std::size_t results_per_record = 2000;

// Stands for the numbers of the first value, which number_list makes.
const std::string listed_numbers = "(SELECT value FROM json_each(?1))";

std::string number_list(PlaceSpan numbers) { return fmt::format("[{}]", fmt::join(numbers, ",")); }

Places numbers_of(Row row) {
  Places numbers;
  while (row.executeStep()) {
    numbers.push_back(row.getColumn(0).getInt64());
  }
  return numbers;
}

Places distinct(Places numbers) {
  std::ranges::sort(numbers);
  numbers.erase(std::ranges::unique(numbers).begin(), numbers.end());
  return numbers;
}

Places column_of(Connection& connection, std::string_view column, PlaceSpan places) {
  return distinct(numbers_of(query(
      connection, fmt::format("SELECT {} FROM results WHERE seq IN {}", column, listed_numbers),
      {number_list(places)})));
}

void in_records(const Places& places, const std::function<void(PlaceSpan)>& take) {
  for (std::size_t first = 0; first < places.size(); first += results_per_record) {
    take(std::span(places).subspan(first, std::min(results_per_record, places.size() - first)));
  }
}

template <typename Change>
Change naming_results(Connection& connection, Change change, PlaceSpan places) {
  change.set_id(random_id());
  Row row =
      query(connection, "SELECT id FROM log WHERE kind = 'result' AND seq IN " + listed_numbers,
            {number_list(places)});
  while (row.executeStep()) {
    change.add_result_ids(row.getColumn(0).getString());
  }
  return change;
}

Places places_named(Connection& connection, const auto& change, const std::string& owner) {
  Places places;
  for (const std::string& id : change.result_ids()) {
    Row row = query(connection,
                    "SELECT seq FROM log WHERE id = ? AND kind = 'result' AND ? IN ('', node_id)",
                    {id, owner});
    if (row.executeStep()) {
      places.push_back(row.getColumn(0).getInt64());
    }
  }
  return distinct(std::move(places));
}

ResultGroups groups_of(Connection& connection, PlaceSpan places) {
  using google::protobuf::util::TimeUtil;
  Row row = query(connection,
                  "SELECT k.name, workload, count(*), min(started_at_us), max(started_at_us) "
                  "FROM results r CROSS JOIN series s ON s.id = r.series "
                  "LEFT JOIN known_nodes k ON k.id = s.node_id WHERE seq IN " +
                      listed_numbers + " GROUP BY 1, 2 ORDER BY 1, 2 LIMIT 5000",
                  {number_list(places)});
  ResultGroups groups;
  while (row.executeStep()) {
    v1::ResultGroup& group = *groups.Add();
    group.set_node(row.getColumn(0).getString());
    group.set_workload(row.getColumn(1).getString());
    group.set_count(row.getColumn(2).getUInt());
    *group.mutable_first_started_at() =
        TimeUtil::MicrosecondsToTimestamp(row.getColumn(3).getInt64());
    *group.mutable_last_started_at() =
        TimeUtil::MicrosecondsToTimestamp(row.getColumn(4).getInt64());
  }
  return groups;
}

// Those of `sets` that no result names in this column any more.
void drop_unused_labels(Connection& connection, std::string_view column, const Places& sets) {
  const Places unused =
      numbers_of(query(connection,
                       fmt::format("DELETE FROM label_sets WHERE id IN {} AND NOT EXISTS "
                                   "(SELECT 1 FROM results WHERE {} = label_sets.id) RETURNING id",
                                   listed_numbers, column),
                       {number_list(sets)}));
  if (!unused.empty()) {
    execute(connection, "DELETE FROM labels WHERE label_set IN " + listed_numbers,
            {number_list(unused)});
  }
}

// Brings these series up to date with the runs that are left, and forgets what has none.
void mend_series(Connection& connection, const Places& series, std::int64_t deletion_seq) {
  const Values ids{number_list(series)};
  // Remembered ceilings go by the greatest of a device's, so all of those must change.
  execute(connection,
          "UPDATE series SET probe_seq = ?2 WHERE probe_seq > 0 AND (node_id, device_id) IN "
          "(SELECT node_id, device_id FROM series WHERE probe_seq > 0 AND id IN " +
              listed_numbers + ")",
          {ids.front(), deletion_seq});
  execute(connection,
          fmt::format("DELETE FROM series WHERE id IN {} AND NOT EXISTS "
                      "(SELECT 1 FROM runs r WHERE r.series = series.id)",
                      listed_numbers),
          ids);
  execute(connection,
          fmt::format(
              "UPDATE series SET (newest_seq, newest_result_id) = (SELECT seq, l.id FROM log l "
              "WHERE seq = (SELECT max(seq) FROM results r WHERE r.series = series.id)), "
              "params_id = (SELECT setup FROM results r WHERE r.series = series.id ORDER BY seq), "
              "probe_seq = probe_seq * EXISTS (SELECT 1 FROM runs r WHERE r.series = series.id "
              "AND traits & {}) WHERE id IN {}",
              static_cast<int>(Trait::sets_ceilings), listed_numbers),
          ids);
  execute(
      connection,
      "DELETE FROM known_nodes WHERE id NOT IN (SELECT id FROM fleet_nodes UNION SELECT id FROM "
      "this_node) AND NOT EXISTS (SELECT 1 FROM series WHERE node_id = known_nodes.id)",
      {});
  execute(connection, "DELETE FROM node_names WHERE node_id NOT IN (SELECT id FROM known_nodes)",
          {});
}

void unindex(Connection& connection, const Places& places, std::int64_t deletion_seq) {
  const Values seqs{number_list(places)};
  const Places series = column_of(connection, "series", places);
  const std::vector<std::pair<std::string_view, Places>> label_sets{
      {"setup", column_of(connection, "setup", places)},
      {"occasion", column_of(connection, "occasion", places)},
      {"environment", column_of(connection, "environment", places)}};
  execute(connection,
          "UPDATE jobs SET result_count = max(0, result_count - gone) FROM (SELECT job_id, "
          "count(*) AS gone FROM results WHERE seq IN " +
              listed_numbers + " GROUP BY job_id) WHERE id = job_id",
          seqs);
  execute(connection,
          "DELETE FROM runs WHERE series IN (SELECT value FROM json_each(?2)) AND +seq IN " +
              listed_numbers,
          {seqs.front(), number_list(series)});
  execute(connection, "DELETE FROM job_events WHERE result IN " + listed_numbers, seqs);
  for (const char* table : {"result_samples", "retagged_results", "results"}) {
    execute(connection, fmt::format("DELETE FROM {} WHERE seq IN {}", table, listed_numbers), seqs);
  }
  mend_series(connection, series, deletion_seq);
  for (const auto& [column, sets] : label_sets) {
    drop_unused_labels(connection, column, sets);
  }
}

Places results_of_id(Connection& connection, const std::string& prefix) {
  const std::string id =
      resolve_prefix(connection,
                     "SELECT DISTINCT id FROM (SELECT id FROM log WHERE kind = 'result' UNION ALL "
                     "SELECT job_id FROM results) WHERE 1",
                     "result or job", prefix);
  return numbers_of(query(connection,
                          "SELECT seq FROM log WHERE id = ?1 AND kind = 'result' UNION ALL "
                          "SELECT seq FROM results WHERE job_id = ?1",
                          {id}));
}

}  // namespace

void append_change(Connection& connection, const v1::ResultDeletion& deletion,
                   const std::string& owner) {
  const Places places = places_named(connection, deletion, owner);
  unindex(connection, places,
          append_to_log(connection, "deletion", deletion.id(), deletion.node_id(), deletion));
  v1::Result remains;
  remains.set_overrides_deletion(deletion.id());
  // Written anew, since SQLite frees no page for rows that merely become shorter.
  std::vector<Values> emptied;
  for (Row row =
           query(connection,
                 "DELETE FROM log WHERE seq IN " + listed_numbers + " RETURNING seq, id, node_id",
                 {number_list(places)});
       row.executeStep();) {
    emptied.push_back({row.getColumn(0).getInt64(), row.getColumn(1).getString(),
                       row.getColumn(2).getString(), &remains});
  }
  for (const Values& values : emptied) {
    execute(connection,
            "INSERT INTO log (seq, id, kind, node_id, record) VALUES (?, ?, 'deleted', ?, ?)",
            values);
  }
}

void append_change(Connection& connection, const v1::ResultRetagging& retagging,
                   const std::string& owner) {
  // More than anybody is allowed, and little enough that the result can still be listed.
  constexpr std::size_t most_tag_bytes = std::size_t{512} << 10;
  append_to_log(connection, "retagging", retagging.id(), retagging.node_id(), retagging);
  const Places places = places_named(connection, retagging, owner);
  const Places occasions = column_of(connection, "occasion", places);
  for (const std::int64_t seq : places) {
    v1::Result result = load_result(connection, seq, false);
    change_tags(retagging, result);
    v1::Result tags;
    *tags.mutable_tags() = result.tags();
    if (tags.ByteSizeLong() <= most_tag_bytes) {
      // An empty blob would be stored as NULL.
      tags.set_id(result.id());
      execute(connection, "REPLACE INTO retagged_results VALUES (?, ?)", {seq, &tags});
      index_tags(connection, seq, result);
    }
  }
  drop_unused_labels(connection, "occasion", occasions);
}

std::optional<std::string> deletion_of(Connection& connection, const std::string& result_id) {
  Row row =
      query(connection, "SELECT record FROM log WHERE id = ? AND kind = 'deleted'", {result_id});
  if (!row.executeStep()) {
    return std::nullopt;
  }
  v1::Result remains;
  merge_column(row, 0, remains);
  return remains.overrides_deletion();
}

void forget_deletion_of(Connection& connection, const std::string& result_id) {
  execute(connection, "DELETE FROM log WHERE id = ? AND kind = 'deleted'", {result_id});
}

void change_tags(const v1::ResultRetagging& retagging, v1::Result& result) {
  for (const std::string& key : retagging.removed_tags()) {
    result.mutable_tags()->erase(key);
  }
  for (const auto& [key, value] : retagging.tags()) {
    (*result.mutable_tags())[key] = value;
  }
}

Places RecordStore::choose(const v1::ResultChoice& choice, const Spellings& spellings) const {
  Places places;
  database_.read([&](Connection& connection) {
    if (choice.ids().empty()) {
      places = ResultSearch(connection, choice.filter(), spellings).page({}, true, INT32_MAX);
    }
    for (const std::string& id : choice.ids()) {
      std::ranges::copy(results_of_id(connection, id), std::back_inserter(places));
    }
  });
  return distinct(std::move(places));
}

ResultGroups RecordStore::describe(const Places& places) const {
  ResultGroups groups;
  database_.read([&](Connection& connection) { groups = groups_of(connection, places); });
  return groups;
}

std::optional<std::string> RecordStore::open_job_among(const Places& places) const {
  std::optional<std::string> id;
  database_.read([&](Connection& connection) {
    Row row = query(connection,
                    "SELECT j.id FROM jobs j CROSS JOIN results r ON r.job_id = j.id "
                    "WHERE state IN (?2, ?3) AND +r.seq IN " +
                        listed_numbers,
                    {number_list(places), std::int64_t{v1::JOB_STATE_QUEUED},
                     std::int64_t{v1::JOB_STATE_RUNNING}});
    if (row.executeStep()) {
      id = row.getColumn(0).getString();
    }
  });
  return id;
}

std::size_t RecordStore::erase(const Places& places, const v1::ResultDeletion& deletion,
                               const std::stop_token& stop) {
  std::size_t count = 0;
  in_records(places, [&](PlaceSpan part) {
    if (stop.stop_requested()) {
      return;
    }
    database_.write([&](Connection& connection) {
      v1::ResultDeletion record = naming_results(connection, deletion, part);
      *record.mutable_groups() = groups_of(connection, part);
      if (!record.result_ids().empty()) {
        append_change(connection, record, "");
      }
      count += record.result_ids().size();
    });
  });
  return count;
}

void RecordStore::retag(const Places& places, const v1::ResultRetagging& retagging,
                        const std::function<void(const v1::Result&)>& check) {
  database_.write([&](Connection& connection) {
    in_records(places, [&](PlaceSpan part) {
      for (const std::int64_t seq : part) {
        check(load_result(connection, seq, false));
      }
      append_change(connection, naming_results(connection, retagging, part), "");
    });
  });
}

v1::ListDeletionsResponse RecordStore::deletions(const v1::ListDeletionsRequest& request) const {
  Conditions conditions;
  conditions.add("kind = 'deletion'", {});
  v1::ListDeletionsResponse response;
  database_.read([&](Connection& connection) {
    response.set_next_page_token(read_page(connection, "SELECT seq, record FROM log", conditions,
                                           "seq", {request.page_size(), request.page_token()},
                                           [&](const Row& row) {
                                             v1::ResultDeletion& one = *response.add_deletions();
                                             merge_column(row, 1, one);
                                             return one.ByteSizeLong();
                                           }));
  });
  return response;
}

}  // namespace benchd::storage
