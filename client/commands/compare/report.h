#pragma once

#include "benchd/v1/compare.pb.h"
#include "benchd/v1/history.pb.h"
#include "client/session/context.h"

namespace benchd::client {

void print_comparison_tables(const v1::CompareRequest& request,
                             const v1::CompareResponse& comparison, Context& context);
void print_comparison_csv(const v1::CompareRequest& request, const v1::CompareResponse& comparison,
                          Console& out);
void print_history_csv(const v1::QueryHistoryResponse& response, Console& out);

void print_gate(const v1::Gate& gate, Context& context);
std::string gate_as_junit(const v1::Gate& gate, const Catalogue& catalogue);

// "n=1024 threads=2": those of the problem, with these on top.
std::string case_parameters(const v1::Problem& problem,
                            const google::protobuf::Map<std::string, std::string>& execution,
                            const Catalogue& catalogue);

}  // namespace benchd::client
