#pragma once

#include "benchd/v1/predict.pb.h"
#include "client/output/console.h"

namespace benchd::client {

void print_predictions(const v1::PredictResponse& response, Console& out);
void print_predictions_csv(const v1::PredictResponse& response, Console& out);

void print_prediction_errors(const v1::CheckPredictionsResponse& response, Console& out);
void print_prediction_errors_csv(const v1::CheckPredictionsResponse& response, Console& out);

}  // namespace benchd::client
