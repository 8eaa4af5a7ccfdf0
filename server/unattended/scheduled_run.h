#pragma once

#include <functional>

#include "server/api/service/service.h"
#include "server/base/config.h"

namespace benchd::server {

// Submits the suite, waits for it, and confirms what it leaves inconclusive. Its jobs are cancelled
// if they cannot start in the time that is `left`. `pause` waits a little, and says whether to go
// on waiting.
void run_on_schedule(Service& service, const Schedule& schedule, Duration left,
                     const std::function<bool()>& pause);

}  // namespace benchd::server
