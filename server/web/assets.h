#pragma once

#include <optional>
#include <string_view>

namespace benchd::server {

// One of the dashboard's files, which are compiled into the daemon.
struct WebAsset {
  std::string_view content_type;
  std::string_view bytes;
};

// `path` is that of a URL, without its query: "/" or "/views/fleet.js".
std::optional<WebAsset> find_web_asset(std::string_view path);

}  // namespace benchd::server
