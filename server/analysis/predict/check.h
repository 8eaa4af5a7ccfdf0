#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "server/analysis/predict/references.h"

namespace benchd::server::predict {

// One real run, predicted from another model's run of the same problem, or from its work alone.
struct Trial {
  const v1::DeviceReference* left_out = nullptr;
  const v1::ReferenceRun* truth = nullptr;
  const Profile* from = nullptr;
  Estimate estimate;
  // Otherwise it serves only the ranges.
  bool is_shown = true;
};

// They point into the knowledge.
std::vector<Trial> make_trials(const Knowledge& knowledge);

// How far off predictions have been.
class Ranges {
 public:
  // Trials in which `left_out` had a part do not count.
  explicit Ranges(std::span<const Trial> trials, const v1::DeviceReference* left_out = nullptr);

  // The errors are of a few devices, each measured once, and others of their models differ.
  static constexpr double least_factor = 1.03;

  struct Range {
    // Nine errors in ten should be within this, either way.
    double factor = least_factor;
    std::size_t count = 0;
  };
  // Nothing if too few predictions of this sort, or of a less sure one, could be checked.
  [[nodiscard]] std::optional<Range> find(Footing footing, v1::DeviceKind kind,
                                          const std::string& workload,
                                          const v1::Prediction& made) const;

 private:
  std::map<std::tuple<Footing, v1::DeviceKind, std::string>, Range> ranges_;
};

void set_range(const std::optional<Ranges::Range>& range, v1::Prediction& prediction);

v1::CheckPredictionsResponse check_predictions(const v1::CheckPredictionsRequest& request,
                                               const Knowledge& knowledge);

}  // namespace benchd::server::predict
