#pragma once

#include <cstdint>
#include <string>

#include "client/session/context.h"
#include "client/session/nodes.h"

// What the commands that read stored jobs and results share.
namespace benchd::client {

Flag limit_flag();
std::uint64_t read_limit(const Arguments& arguments);

Listing<v1::Result> list_results(Client& client, v1::QueryResultsRequest request,
                                 std::uint64_t limit);

// Tells people when a listing is empty, perhaps for a mistyped workload, or was cut short.
void explain_listing(Context& context, const std::string& noun, std::uint64_t count, bool cut_short,
                     const std::string& workload);

// A job with all its results, or a result with its job.
Report find_job_or_result(Client& client, const std::string& id, bool include_samples);

}  // namespace benchd::client
