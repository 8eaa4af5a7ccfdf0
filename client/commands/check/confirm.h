#pragma once

#include "benchd/v1/check.pb.h"
#include "client/session/context.h"

namespace benchd::client {

// Runs the inconclusive series again, a few times at once, until they are decided or have had ten
// more runs. Returns the last verdicts.
v1::CheckHealthResponse confirm_suspects(Context& context, const v1::CheckHealthRequest& request,
                                         v1::CheckHealthResponse verdicts);

}  // namespace benchd::client
