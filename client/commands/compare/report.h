#pragma once

#include "benchd/v1/compare.pb.h"
#include "client/session/context.h"

namespace benchd::client {

void print_comparison_tables(const v1::CompareRequest& request,
                             const v1::CompareResponse& comparison, Context& context);
void print_comparison_csv(const v1::CompareRequest& request, const v1::CompareResponse& comparison,
                          Console& out);

}  // namespace benchd::client
