#pragma once

#include <gtest/gtest.h>

#include <optional>
#include <ostream>
#include <set>
#include <string>
#include <vector>

#include "tests/kernels/worker_client.h"

namespace benchd::test {

// The base of each workload's conformance suite. A test runs once for each back end and kind of
// device that this machine has.
class Conformance : public testing::TestWithParam<Place> {
 protected:
  void SetUp() override;

  // Runs the requests with every variant that is listed here, and expects each to be valid.
  static std::vector<CaseOutcome> run_all_variants(const std::string& workload,
                                                   const std::vector<CaseRequest>& requests,
                                                   const std::set<std::string>& except = {});
  static void expect_valid(const std::vector<CaseOutcome>& outcomes);
};

// Those of them that are here.
std::vector<Place> present(std::vector<Place> places);

inline auto places(std::vector<Place> wanted) {
  return testing::ValuesIn(present(std::move(wanted)));
}
inline auto every_place() { return places({native_cpu, opencl_cpu, opencl_gpu, cuda_gpu}); }
// For the workloads that HIP and SYCL have too.
inline auto every_place_and_port() {
  return places({native_cpu, opencl_cpu, opencl_gpu, cuda_gpu, hip_gpu, sycl_cpu, sycl_gpu});
}

inline std::ostream& operator<<(std::ostream& stream, const Place& place) {
  return stream << place.name();
}

// On the CPU back end, a copy of the request for each instruction set of the kernels, of which a
// worker runs those that this CPU has. Elsewhere, the request alone.
std::vector<CaseRequest> in_every_instruction_set(const Place& place, const CaseRequest& request);

// The variant and parameters, for SCOPED_TRACE.
std::string label(const v1::Result& result);

// Whether BENCHD_SLOW_TESTS asks for the cases that take minutes on a small CPU.
bool wants_slow_tests();

// A file from the folder that BENCHD_TEST_DATA names; nothing if that is not set.
std::optional<std::string> read_test_data(const std::string& path);

}  // namespace benchd::test
