#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "benchd/v1/service.pb.h"
#include "benchd/v1/worker.pb.h"

namespace benchd::server {

// One that could not describe itself has only a back end and an unavailable_reason.
struct Worker {
  std::filesystem::path program;
  v1::WorkerDescription description;
  // What is wrong with its own set-up, such as a file that defines a workload.
  std::vector<std::string> complaints;
};

// A worker that reaches a device, and how it sees that device.
struct Access {
  const Worker* worker;
  const v1::WorkerDevice* view;

  [[nodiscard]] const std::string& platform() const { return view->backend().platform(); }
};

struct NodeDevice {
  v1::Device device;
  // The same for every daemon on the host, and for a GPU and its MIG slices.
  std::string lock_name;
  std::vector<Access> accesses;
  // A GPU's, if it has one. Only NVIDIA's is its id.
  std::string uuid;
};

// The way to run one variant on one device. It points into its catalog.
struct Route {
  Access access;
  // As that worker declares it.
  const v1::Workload* workload;
  const v1::Variant* variant;
  std::string device_uuid;
};

// What a node's workers offer, merged. It never changes: probing again would make another.
class Catalog {
 public:
  Catalog(const v1::Node& node, std::vector<Worker> workers);
  Catalog(const Catalog&) = delete;
  Catalog& operator=(const Catalog&) = delete;

  // The CPU, then the GPUs in PCI order.
  [[nodiscard]] const std::vector<NodeDevice>& devices() const { return devices_; }
  [[nodiscard]] const std::vector<v1::Workload>& workloads() const { return workloads_; }
  // Available or not, the preferred first.
  [[nodiscard]] const std::vector<std::string>& backends() const { return backends_; }
  [[nodiscard]] const std::vector<v1::UnavailableBackend>& unavailable_backends() const {
    return unavailable_backends_;
  }
  // Those of all the workers.
  [[nodiscard]] std::vector<std::string> complaints() const;

  // Null if there is none.
  [[nodiscard]] const NodeDevice* find_device(const std::string& id) const;
  [[nodiscard]] const NodeDevice* cpu() const;

 private:
  void list_backends(const v1::Node& node);

  std::vector<Worker> workers_;
  std::vector<NodeDevice> devices_;
  std::vector<v1::Workload> workloads_;
  std::vector<std::string> backends_;
  std::vector<v1::UnavailableBackend> unavailable_backends_;
};

// The name under which a back end is listed as unavailable for only some devices or drivers.
std::string part_of_backend(const std::string& backend);

// Those of cuda, cpu and opencl, the preferred first. Any other back end runs only when it is
// named, or when none of these has the workload or one of the variants that were.
std::vector<std::string> default_backends(const Catalog& catalog, const v1::Workload& workload,
                                          const std::vector<std::string>& variants);

// One for each platform and each variant of the workload on that back end, usable or not.
std::vector<Route> routes(const NodeDevice& device, const std::string& workload,
                          const std::string& backend);

// Null if there is none.
const v1::Parameter* find_parameter(const v1::Workload& workload, const std::string& name);

}  // namespace benchd::server
