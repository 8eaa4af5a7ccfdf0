#pragma once

#include "server/api/http/routes.h"

// With a page_size each sends that page, and the next one's token in the header Next-Page-Token.
// Without one it streams all that matches.
namespace benchd::server::http {

void send_results_csv(const Call& call);
void send_series_csv(const Call& call);
void send_jobs_csv(const Call& call);

}  // namespace benchd::server::http
