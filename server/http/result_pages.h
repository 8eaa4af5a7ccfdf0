#pragma once

#include "server/http/routes.h"

namespace benchd::server::http {

// The JSON of what Service::query_results would reply, written straight from the stored bytes.
void send_results_json(const Call& call);

}  // namespace benchd::server::http
