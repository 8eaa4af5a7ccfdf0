#pragma once

#include <optional>
#include <string>

#include "server/api/http/exchange.h"

namespace benchd::server::http {

// The dashboard's file at this path, if there is one. It holds no data, so it needs no token.
std::optional<Response> page_response(const std::string& path, const Request& request);

}  // namespace benchd::server::http
