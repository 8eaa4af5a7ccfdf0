#pragma once

#include "server/api/http/routes.h"

namespace benchd::server::http {

// Streams the events of the WatchedJob as server-sent events. The last is "end" or "error". When
// nothing is left to send the status is 204, which stops a browser from connecting again.
void send_job_events(const Call& call);

}  // namespace benchd::server::http
