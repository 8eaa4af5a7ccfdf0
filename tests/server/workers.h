#pragma once

#include <string>

#include "server/node/devices/catalog.h"
#include "tests/storage/fixtures.h"

namespace benchd::server {

// A worker that has the workload "w" with the parameters n, precision and input, and whatever
// `workload` adds. The other arguments are in protobuf's text format.
inline Worker described_worker(const std::string& name, const std::string& backend,
                               const std::string& devices, const std::string& workload) {
  return {"/workers/benchd-worker-" + name,
          message<v1::WorkerDescription>(fmt::format(R"(backend: '{}' {}
      workloads {{
        name: 'w' default_variant: 'tuned'
        parameters {{ name: 'n' type: PARAMETER_TYPE_INTEGER minimum: 2 }}
        parameters {{ name: 'precision' type: PARAMETER_TYPE_CHOICE choices: ['fp16', 'fp32'] }}
        parameters {{ name: 'input' type: PARAMETER_TYPE_FILE }}
        {} }})",
                                                     backend, devices, workload))};
}

// A CPU of 4 GiB, and two GPUs of 1 GiB that CUDA lists against PCI order.
inline std::vector<Worker> workers_of_a_gpu_node() {
  return {described_worker("opencl", "opencl", R"(
            devices { kind: DEVICE_KIND_CPU model: 'pthread' backend { platform: 'PoCL' } }
            devices { kind: DEVICE_KIND_CPU model: 'again' backend { platform: 'Intel' } }
            devices { kind: DEVICE_KIND_GPU model: 'seen by OpenCL' pci_address: '0000:01:00.0' })",
                           "variants { name: 'tuned' }"),
          described_worker(
              "blas", "cpu", "devices { kind: DEVICE_KIND_CPU model: 'other' }",
              "variants { name: 'blas' } variants { name: 'mkl' unavailable_reason: 'no MKL' }"),
          described_worker(
              "cpu", "cpu",
              "devices { kind: DEVICE_KIND_CPU model: 'Xeon' spec { memory_bytes: 0x100000000 } }",
              R"(variants { name: 'classic' } variants { name: 'tuned' }
                              parameters { name: 'max-threads' type: PARAMETER_TYPE_INTEGER })"),
          described_worker("cuda", "cuda", R"(
            devices { kind: DEVICE_KIND_GPU model: 'H100' uuid: 'ffb2' pci_address: '0000:02:00.0'
                      spec { memory_bytes: 0x40000000 } }
            devices { kind: DEVICE_KIND_GPU model: 'H100' uuid: 'ffb1' pci_address: '0000:01:00.0'
                      spec { memory_bytes: 0x40000000 } })",
                           "variants { name: 'classic' } variants { name: 'tuned' }")};
}

}  // namespace benchd::server
