#pragma once

#include "server/api/http/routes.h"

namespace benchd::server::http {

// Each throws Error for a device, a parameter or a metric that can only be a slip, and would
// otherwise just match nothing.
void check_series_query(const Call& call);
void check_compare_query(const Call& call);
// For a request that has a `filter`, and nothing else to check.
void check_only_filter(const Call& call);

}  // namespace benchd::server::http
