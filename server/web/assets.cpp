#include "server/web/assets.h"

#include <algorithm>
#include <array>

namespace benchd::server {
namespace {

using std::string_view_literals::operator""sv;

struct EmbeddedWebFile {
  std::string_view path;
  WebAsset asset;
};

constexpr auto embedded_web_files = std::to_array<EmbeddedWebFile>({
#include "web_files.inc"
});

}  // namespace

std::optional<WebAsset> find_web_asset(std::string_view path) {
  const auto* found = std::ranges::find(embedded_web_files, path == "/" ? "/index.html" : path,
                                        &EmbeddedWebFile::path);
  if (found == embedded_web_files.end()) {
    return std::nullopt;
  }
  return found->asset;
}

}  // namespace benchd::server
