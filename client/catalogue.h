#pragma once

#include <string>
#include <vector>

#include "benchd/v1/workload.pb.h"

namespace benchd::client {

// The workloads that the daemon offers. Stored results may be of one that it no longer does.
class Catalogue {
 public:
  Catalogue() = default;
  explicit Catalogue(std::vector<v1::Workload> workloads) : workloads_(std::move(workloads)) {}

  [[nodiscard]] const std::vector<v1::Workload>& workloads() const { return workloads_; }
  [[nodiscard]] std::vector<std::string> names() const;
  [[nodiscard]] bool has(const std::string& name) const { return !find(name).name().empty(); }
  // An empty description if it is unknown.
  [[nodiscard]] const v1::Workload& find(const std::string& name) const;
  // Throws Error, with a suggestion, if it is unknown.
  [[nodiscard]] const v1::Workload& require(const std::string& name) const;

 private:
  std::vector<v1::Workload> workloads_;
};

// An empty description if the workload has no such parameter.
const v1::Parameter& find_parameter(const v1::Workload& workload, const std::string& name);

// Each name once, in the workload's order.
std::vector<std::string> variant_names(const v1::Workload& workload);
std::vector<std::string> backend_names(const v1::Workload& workload);

}  // namespace benchd::client
