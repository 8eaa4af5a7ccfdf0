#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "tests/kernels/worker_client.h"

namespace benchd::bench {

struct Contestant {
  std::string variant;
  test::CaseRequest request;
};

// What a peer prints, which is nothing if it is not installed.
std::string output_of(const std::string& command);

// For a sample of problems: BENCHD_BENCH_SEED, or 1.
std::uint64_t sample_seed();

// One workload on one device, ready to be measured.
class Contest {
 public:
  // Prints a heading, and says that the rows are skipped if this machine has no such device.
  static std::optional<Contest> open(const std::string& workload, const test::Place& place);

  // Each contestant's median of a metric over the rounds. They take turns, so that a ratio between
  // them survives a busy machine. Throws if a result is invalid.
  [[nodiscard]] std::vector<double> medians(const std::string& metric,
                                            const std::vector<Contestant>& contestants,
                                            int rounds) const;
  // Every case that a request expands to, from one run. Throws if a result is invalid.
  [[nodiscard]] std::vector<v1::Result> results(const std::string& variant,
                                                const test::CaseRequest& request) const;
  // The same for each request with each variant, in that order, from one process.
  [[nodiscard]] std::vector<v1::Result> results_in_turns(
      const std::vector<std::string>& variants,
      const std::vector<test::CaseRequest>& requests) const;
  [[nodiscard]] bool offers(const std::string& variant) const;
  [[nodiscard]] const v1::WorkerDevice& device() const { return targets_.front().device(); }
  // A target that is stated for the H100, and so is none on any other device.
  [[nodiscard]] std::optional<double> on_h100(double target) const;

 private:
  Contest(std::string workload, std::vector<test::WorkerTarget> targets);
  [[nodiscard]] const test::WorkerTarget* target_for(const std::string& variant) const;

  std::string workload_;
  std::vector<test::WorkerTarget> targets_;
};

}  // namespace benchd::bench
