#pragma once

#include <span>

#include "server/analysis/predict/lab.h"
#include "server/analysis/predict/references.h"

namespace benchd::server::predict {

// Throws Error for a model that is not known, and for a price that is not above 0.
v1::PredictResponse predict_results(const v1::PredictRequest& request,
                                    std::span<const v1::Result> results, const Lab& lab,
                                    const Knowledge& knowledge);

}  // namespace benchd::server::predict
