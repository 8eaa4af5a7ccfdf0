#include "storage/label_sets.h"

#include <algorithm>
#include <array>
#include <iterator>

#include "storage/sql.h"

namespace benchd::storage {
namespace {

using Label = std::array<std::string_view, 3>;  // kind, name and value

std::uint32_t store_labels(Connection& connection, std::vector<Label> labels) {
  std::ranges::sort(labels);
  std::string signature;
  for (const Label& label : labels) {
    for (const std::string_view part : label) {
      signature.append(std::to_string(part.size())).append(":").append(part);
    }
  }
  if (Row known = query(connection, "SELECT id FROM label_sets WHERE signature = ?", {signature});
      known.executeStep()) {
    return known.getColumn(0).getUInt();
  }
  execute(connection, "INSERT INTO label_sets (signature) VALUES (?)", {signature});
  const std::int64_t id = connection.getLastInsertRowid();
  for (const auto& [kind, name, value] : labels) {
    execute(connection, "INSERT INTO labels (kind, name, value, label_set) VALUES (?, ?, ?, ?)",
            {std::string(kind), std::string(name), std::string(value), id});
  }
  return static_cast<std::uint32_t>(id);
}

// Narrows the label sets down, one condition at a time.
class SetSearch {
 public:
  explicit SetSearch(Connection& connection) : connection_(connection) {}

  void require(const std::string& kind, const std::string& name,
               const std::vector<std::string>& values) {
    if (ids_ && ids_->empty()) {
      return;
    }
    std::vector<std::uint32_t> found;
    for (const std::string& value : values) {
      // A parameter that names a file is a SHA-256, which people give the start of.
      const bool may_be_hash = kind == "param" && value.size() >= 8;
      Row row = query(connection_,
                      "SELECT label_set FROM labels WHERE kind = ?1 AND name = ?2 AND value "
                      "BETWEEN ?3 AND ?4 AND (value = ?3 OR length(value) = 64)",
                      {kind, name, value, may_be_hash ? value + "g" : value});
      while (row.executeStep()) {
        found.push_back(row.getColumn(0).getUInt());
      }
    }
    std::ranges::sort(found);
    if (ids_) {
      std::vector<std::uint32_t> both;
      std::ranges::set_intersection(*ids_, found, std::back_inserter(both));
      found = std::move(both);
    }
    ids_ = std::move(found);
  }

  // An empty value does not filter.
  void require_field(const std::string& name, const std::string& value) {
    if (!value.empty()) {
      require("field", name, {value});
    }
  }

  [[nodiscard]] const SetIds& ids() const { return ids_; }

 private:
  Connection& connection_;
  SetIds ids_;
};

}  // namespace

std::uint32_t store_setup(Connection& connection, const v1::Result& result) {
  const std::string status = std::to_string(result.status());
  std::vector<Label> labels{{"field", "workload", result.workload()},
                            {"field", "backend", result.backend()},
                            {"field", "platform", result.platform()},
                            {"field", "variant", result.variant()},
                            {"field", "problem_key", result.problem_key()},
                            {"field", "device", result.device().name()},
                            {"field", "status", status}};
  if (result.device().name().starts_with("gpu:")) {
    labels.push_back({"field", "device", "gpu"});
  }
  for (const auto& [name, value] : result.params()) {
    labels.push_back({"param", name, value});
  }
  return store_labels(connection, std::move(labels));
}

std::uint32_t store_occasion(Connection& connection, const v1::Result& result) {
  std::vector<Label> labels{{"field", "suite", result.suite()}};
  for (const auto& [name, value] : result.tags()) {
    labels.push_back({"tag", name, value});
  }
  return store_labels(connection, std::move(labels));
}

std::uint32_t store_params(Connection& connection, const v1::Result& result) {
  std::vector<Label> labels;
  for (const auto& [name, value] : result.params()) {
    labels.push_back({"param", name, value});
  }
  return store_labels(connection, std::move(labels));
}

SetIds find_setups(Connection& connection, const v1::ResultFilter& filter,
                   const Spellings& spellings) {
  SetSearch search(connection);
  search.require_field("problem_key", filter.problem_key());
  search.require_field("workload", filter.workload());
  search.require_field("backend", filter.backend());
  search.require_field("platform", filter.platform());
  search.require_field("variant", filter.variant());
  if (filter.device() != "all" && !is_device_id(filter.device())) {
    search.require_field("device", filter.device());
  }
  if (filter.status() != v1::RESULT_STATUS_UNSPECIFIED) {
    search.require_field("status", std::to_string(filter.status()));
  }
  for (const auto& [name, value] : filter.params()) {
    search.require("param", name, spellings(value));
  }
  return search.ids();
}

SetIds find_occasions(Connection& connection, const v1::ResultFilter& filter) {
  SetSearch search(connection);
  for (const auto& [name, value] : filter.tags()) {
    search.require("tag", name, {value});
  }
  search.require_field("suite", filter.suite());
  return search.ids();
}

void mark_set_used(Connection& connection, std::uint32_t id, std::int64_t block) {
  execute(connection,
          "UPDATE label_sets SET last_block = ?1 WHERE id = ?2 AND last_block IS NOT ?1",
          {block, std::int64_t{id}});
}

std::optional<std::int64_t> last_block_of(Connection& connection, const SetIds& ids) {
  constexpr std::size_t most_lookups = 500;
  if (!ids || ids->size() > most_lookups) {
    return std::nullopt;
  }
  std::int64_t last = 0;
  for (const std::uint32_t id : *ids) {
    Row row =
        query(connection, "SELECT last_block FROM label_sets WHERE id = ?", {std::int64_t{id}});
    if (!row.executeStep() || row.isColumnNull(0)) {
      return std::nullopt;
    }
    last = std::max(last, row.getColumn(0).getInt64());
  }
  return last;
}

bool is_device_id(const std::string& device) {
  return !device.empty() && device != "all" && device != "cpu" && device != "gpu" &&
         !device.starts_with("gpu:");
}

}  // namespace benchd::storage
