#include "storage/admin/retention.h"

#include <set>

#include "storage/admin/storage.h"
#include "storage/db/sql.h"
#include "storage/results/result_index.h"

namespace benchd::storage {
namespace {

// The next few results that the filter matches, from the first place at or after `from` that still
// has samples. So a daily pass skips what earlier ones cleared.
std::vector<std::int64_t> next_expired(Database& database, const v1::ResultFilter& filter,
                                       std::int64_t from) {
  constexpr std::size_t batch = 1000;
  std::vector<std::int64_t> seqs;
  database.read([&](Connection& connection) {
    Row first = query(connection, "SELECT min(seq) FROM result_samples WHERE seq >= ?", {from});
    if (first.executeStep() && !first.isColumnNull(0)) {
      seqs = ResultSearch(connection, filter, literal_spelling)
                 .page(first.getColumn(0).getInt64(), true, batch);
    }
  });
  return seqs;
}

std::set<std::string> inputs_of_open_jobs(Database& database) {
  std::set<std::string> hashes;
  database.read([&](Connection& connection) {
    for (Row row = query(connection, "SELECT record FROM job_cases", {}); row.executeStep();) {
      v1::Case planned;
      merge_column(row, 0, planned);
      for (const auto& [name, value] : planned.params()) {
        if (is_sha256(value)) {
          hashes.insert(value);
        }
      }
    }
  });
  return hashes;
}

}  // namespace

std::size_t expire_samples(Storage& storage, std::chrono::seconds age,
                           const std::stop_token& stop) {
  using Clock = std::chrono::system_clock;
  v1::ResultFilter filter;
  filter.mutable_until()->set_seconds(Clock::to_time_t(Clock::now() - age));
  std::size_t removed = 0;
  for (auto seqs = next_expired(storage.database, filter, 0);
       !seqs.empty() && !stop.stop_requested();
       seqs = next_expired(storage.database, filter, seqs.back() + 1)) {
    storage.database.write([&](Connection& connection) {
      for (const std::int64_t seq : seqs) {
        execute(connection, "DELETE FROM result_samples WHERE seq = ?", {seq});
        removed += static_cast<std::size_t>(connection.getChanges());
      }
    });
  }
  return removed;
}

// A job that is queued after the look at the queue has renewed its inputs by being planned.
std::size_t expire_inputs(Storage& storage, std::chrono::seconds age) {
  return storage.inputs.remove_older(age, inputs_of_open_jobs(storage.database));
}

std::size_t expire_unused_inputs(Storage& storage, std::chrono::seconds age,
                                 std::uint64_t most_bytes) {
  if (storage.inputs.size_bytes() == 0) {
    return 0;
  }
  // In this order, or a job that ended in between would be missed.
  std::set<std::string> used = inputs_of_open_jobs(storage.database);
  storage.database.read([&](Connection& connection) {
    Row row =
        query(connection,
              "SELECT DISTINCT value FROM labels WHERE kind = 'param' AND length(value) = 64", {});
    while (row.executeStep()) {
      used.insert(row.getColumn(0).getString());
    }
  });
  return storage.inputs.remove_older(age, used, most_bytes);
}

std::size_t expire_artifacts(Storage& storage, std::chrono::seconds age) {
  return storage.artifacts.remove_older(age, {});
}

}  // namespace benchd::storage
