#pragma once

#include <map>
#include <string>
#include <vector>

#include "benchd/v1/worker.pb.h"

// Drives the real worker executables through their protocol, with no daemon. Whatever a worker
// lists is thereby tested, whichever compiler built it.
namespace benchd::test {

struct CaseRequest {
  std::map<std::string, std::string> params;
  // The content of the parameter `input`, if there is one.
  std::string input;
  // The content of other file parameters, by name.
  std::map<std::string, std::string> files;
};

struct CaseOutcome {
  // With its variant and resolved parameters filled in.
  v1::Result result;
  std::map<std::string, std::string> artifacts;
};

struct Plan {
  std::vector<v1::PlannedCase> cases;
  std::vector<v1::UnsupportedCase> unsupported;
  std::string rejected;
};

// One device as one worker offers it.
class WorkerTarget {
 public:
  WorkerTarget(std::string executable, v1::WorkerDescription description, int device_index);

  [[nodiscard]] const v1::WorkerDevice& device() const;
  // The same worker with the faults of checks/spoiler.cpp.
  [[nodiscard]] WorkerTarget spoilt() const;
  // Those with a variant that can run here.
  [[nodiscard]] std::vector<std::string> workloads() const;
  // Those that can run here; none if the worker lacks the workload.
  [[nodiscard]] std::vector<std::string> variants(const std::string& workload) const;
  // The values of a parameter, in whichever workload has it.
  [[nodiscard]] std::vector<std::string> choices(const std::string& parameter) const;

  // Each request is made of each variant.
  [[nodiscard]] Plan plan(const std::string& workload, const std::vector<std::string>& variants,
                          const std::vector<CaseRequest>& requests) const;
  // Plans, then runs in one process whatever the device supports. Throws if the plan is rejected
  // or a case fails; an invalid result is returned.
  [[nodiscard]] std::vector<CaseOutcome> run(const std::string& workload,
                                             const std::vector<std::string>& variants,
                                             const std::vector<CaseRequest>& requests) const;
  // The same, but a case that fails is returned too, as the last.
  [[nodiscard]] std::vector<CaseOutcome> attempt(const std::string& workload,
                                                 const std::vector<std::string>& variants,
                                                 const std::vector<CaseRequest>& requests) const;

 private:
  std::string executable_;
  v1::WorkerDescription description_;
  int device_index_;
};

// A back end on a kind of device, such as OpenCL on a GPU.
struct Place {
  std::string backend;
  v1::DeviceKind kind;

  // "opencl_gpu"
  [[nodiscard]] std::string name() const;
};

inline const Place native_cpu{"cpu", v1::DEVICE_KIND_CPU};
inline const Place opencl_cpu{"opencl", v1::DEVICE_KIND_CPU};
inline const Place opencl_gpu{"opencl", v1::DEVICE_KIND_GPU};
inline const Place cuda_gpu{"cuda", v1::DEVICE_KIND_GPU};
inline const Place hip_gpu{"hip", v1::DEVICE_KIND_GPU};
inline const Place sycl_cpu{"sycl", v1::DEVICE_KIND_CPU};
inline const Place sycl_gpu{"sycl", v1::DEVICE_KIND_GPU};

// The first such device of each worker in the folder that BENCHD_TEST_WORKERS names, or else beside
// this program's directory. Empty if this machine has none.
std::vector<WorkerTarget> find_targets(const Place& place);

// The CPU back end's worker for that variant. Throws if there is none.
WorkerTarget cpu_target(const std::string& workload, const std::string& variant = "tuned");
Plan plan_on_cpu(const std::string& workload, const CaseRequest& request,
                 const std::string& variant = "tuned");

}  // namespace benchd::test
