#pragma once

namespace benchd::server::http {

class Metrics {};

}  // namespace benchd::server::http
