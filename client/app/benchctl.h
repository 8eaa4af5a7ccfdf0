#pragma once

#include <string>
#include <vector>

#include "client/session/context.h"

namespace benchd::client {

// Runs one command line. Every failure becomes a message on `err` and an exit status.
ExitStatus run_benchctl(const std::vector<std::string>& words, Console& out, Console& err);

}  // namespace benchd::client
