#pragma once

#include <string>

namespace benchd::server::http {

// OpenAPI 3.0, made from the routes and from the descriptors of their messages.
const std::string& openapi_json();

}  // namespace benchd::server::http
