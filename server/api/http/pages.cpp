#include "server/api/http/pages.h"

#include <fmt/core.h>

#include <functional>

#include "server/web/assets.h"

namespace benchd::server::http {
namespace {

// Nothing inline and nothing from elsewhere, so that no stored text can ever run.
constexpr const char* page_policy =
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "font-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'";

}  // namespace

std::optional<Response> page_response(const std::string& path, const Request& request) {
  const std::optional<WebAsset> asset = find_web_asset(path);
  if (!asset) {
    return std::nullopt;
  }
  const std::string tag = fmt::format("\"{:x}\"", std::hash<std::string_view>()(asset->bytes));
  // The browser asks each time, since an upgrade changes the files and not their names.
  Response response{.headers = {{"ETag", tag},
                                {"Cache-Control", "no-cache"},
                                {"Content-Security-Policy", page_policy},
                                {"Referrer-Policy", "no-referrer"}}};
  if (request.header("if-none-match").find(tag) != std::string::npos) {
    response.status = Status::not_modified;
  } else {
    response.headers.emplace_back("Content-Type", asset->content_type);
    response.body = asset->bytes;
  }
  return response;
}

}  // namespace benchd::server::http
