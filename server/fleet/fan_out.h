#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "server/access/caller.h"
#include "server/fleet/fleet.h"
#include "storage/admin/storage.h"

namespace benchd::server {

// A hub knows this refusal by its words, so they must not change.
inline constexpr std::string_view reused_request_id = "was already used for a different submission";

using LocalSubmit = std::function<v1::SubmitJobsResponse(const v1::SubmitJobsRequest&)>;

// Throws if the request must not go to that node.
using Admit = std::function<void(const NodeLink&)>;

// Gives the request to all of the members at once. Those that do not take it are among the reply's
// failures; if none does, that is an error.
v1::SubmitJobsResponse fan_out(const std::vector<Member>& members, const Caller& caller,
                               v1::SubmitJobsRequest request, storage::Storage& storage,
                               const LocalSubmit& submit_here, const Admit& admit);

}  // namespace benchd::server
