#include "server/analysis/health/evidence.h"

#include <fmt/core.h>

#include <algorithm>

namespace benchd::server {

bool OfficialRuns::contain(const storage::Run& run) {
  if (!has_trait(run, storage::Trait::unofficial)) {
    return true;
  }
  if (!vouched_) {
    vouched_ = store_.vouched_runs();
  }
  return std::ranges::binary_search(*vouched_, run.seq);
}

bool is_portable_id(const std::string& device_id) {
  return device_id.find('-') != std::string::npos;
}

const std::string& DeviceIdentities::of_device(const storage::Series& series) {
  if (is_portable_id(series.device_id)) {
    return series.device_id;
  }
  const auto [known, is_new] = by_id_.try_emplace(series.node_id + series.device_id);
  if (is_new) {
    // A GPU's name counts only those that its daemon could see.
    std::string place = series.device_name;
    if (place != "cpu") {
      const v1::Result result = results_.at(series.newest_seq);
      if (result.environment().contains("pci_address")) {
        place = result.environment().at("pci_address");
      }
    }
    known->second = fmt::format("{}\n{}\n{}", series.machine, series.device_model, place);
  }
  return known->second;
}

std::string DeviceIdentities::on_its_machine(const storage::Series& series) {
  return series.machine + "\n" + of_device(series);
}

}  // namespace benchd::server
