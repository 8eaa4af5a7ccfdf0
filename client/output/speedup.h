#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "benchd/v1/result.pb.h"
#include "benchd/v1/workload.pb.h"

namespace benchd::client {

// The results that speed-ups are relative to. An empty device or back end means any.
struct Baseline {
  std::string device;
  std::string backend;
  std::string variant;

  // VARIANT, BACKEND/VARIANT or DEVICE/BACKEND/VARIANT. Throws Error on any other form.
  static Baseline parse(const std::string& text);
  // Throws Error, with a suggestion, unless the workload has such a variant and back end.
  void check(const v1::Workload& workload) const;

  [[nodiscard]] bool matches(const v1::Result& result) const;
  [[nodiscard]] std::string name() const;
};

// For each result, how many times faster it is than the most similar baseline result of the same
// problem; nothing where either has no time.
std::vector<std::optional<double>> speedups(std::span<const v1::Result* const> results,
                                            const Baseline& baseline, const v1::Workload& workload);

}  // namespace benchd::client
