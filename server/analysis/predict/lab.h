#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "benchd/v1/predict.pb.h"
#include "benchd/v1/workload.pb.h"
#include "storage/admin/storage.h"

namespace benchd::server::predict {

v1::DeviceKind kind_of(const std::string& device_name);

// What the stored results say of each model of device that has a roofline.
class Lab {
 public:
  // The devices add their sizes, and the workloads tell which parameters define a problem.
  Lab(const storage::Storage& storage, std::vector<v1::Device> listed,
      std::vector<v1::Workload> workloads);

  // Their runs are those of this suite, if one is named.
  [[nodiscard]] std::vector<v1::DeviceReference> models(const std::string& suite = "") const;
  // The same for one, as a file holds it. Throws Error unless the text fits one model.
  [[nodiscard]] v1::DeviceReference exported(const std::string& text,
                                             const std::string& suite) const;

  // The name of its device's model. CPUs that differ only in their number of cores are told apart.
  [[nodiscard]] std::string model_of(const v1::Result& result) const;
  // Nothing unless it is timed. Without operations and bytes, it has only its time.
  [[nodiscard]] std::optional<v1::ReferenceRun> run_of(const v1::Result& result) const;

 private:
  struct Member {
    std::string model;
    // The newest run that set one of its ceilings, which had the whole device.
    v1::Result probe;
    v1::Roofline roofline;
  };

  void find_members();
  [[nodiscard]] v1::DeviceReference ceilings_of(const std::string& model) const;
  void add_runs(std::span<const storage::History> histories, v1::DeviceReference& model) const;

  const storage::Storage& storage_;
  std::vector<v1::Device> listed_;
  std::vector<v1::Workload> workloads_;
  std::vector<storage::History> histories_;
  std::map<storage::DeviceOnNode, Member> members_;
};

}  // namespace benchd::server::predict
