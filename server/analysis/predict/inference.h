#pragma once

#include <optional>
#include <span>
#include <string>

#include "server/analysis/predict/model.h"

namespace benchd::server::predict {

// The operations and bytes that best explain a problem's times on several models, as the time for
// the one plus the time for the other.
struct Inference {
  v1::ReferenceRun work;
  // The worst miss, as a factor, in predicting each of those models from the others.
  double worst_factor = 1;
  std::size_t model_count = 0;
  // If there is no such work: why.
  std::string refusal;
};

Inference infer_work(const Source& source, std::span<const Profile* const> known);

// Nothing if the target has no ceiling in its precision. It has no range.
std::optional<v1::Prediction> predict_inferred(const Inference& inference, const Profile& target);

}  // namespace benchd::server::predict
