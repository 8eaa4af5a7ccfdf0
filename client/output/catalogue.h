#pragma once

#include <string>
#include <vector>

#include "benchd/v1/workload.pb.h"
#include "common/wording/values.h"

namespace benchd::client {

// The workloads that the daemon and its nodes offer. Stored results may be of others.
class Catalogue {
 public:
  Catalogue() = default;
  explicit Catalogue(std::vector<v1::Workload> workloads, std::string node_id = "")
      : workloads_(std::move(workloads)), node_id_(std::move(node_id)) {}

  // Whether that is another node than the daemon's own.
  [[nodiscard]] bool is_elsewhere(const std::string& node_id) const {
    return !node_id_.empty() && node_id != node_id_;
  }

  [[nodiscard]] const std::vector<v1::Workload>& workloads() const { return workloads_; }
  [[nodiscard]] std::vector<std::string> names() const;
  [[nodiscard]] bool has(const std::string& name) const { return !find(name).name().empty(); }
  // An empty description if it is unknown.
  [[nodiscard]] const v1::Workload& find(const std::string& name) const;
  // Throws Error, with a suggestion, if it is unknown.
  [[nodiscard]] const v1::Workload& require(const std::string& name) const;

 private:
  std::vector<v1::Workload> workloads_;
  std::string node_id_;
};

// Each name once, in the workload's order.
std::vector<std::string> variant_names(const v1::Workload& workload);
std::vector<std::string> backend_names(const v1::Workload& workload);

}  // namespace benchd::client
