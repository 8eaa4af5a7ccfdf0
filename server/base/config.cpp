#include "server/base/config.h"

#include <sys/utsname.h>

#include "common/error.h"
#include "common/text/units.h"
#include "server/base/text.h"

namespace benchd::server {

Duration to_duration(double seconds) {
  return std::chrono::duration_cast<Duration>(std::chrono::duration<double>(seconds));
}

std::string format_duration(Duration duration) {
  return format_seconds(std::chrono::duration<double>(duration).count());
}

Duration parse_duration(std::string_view setting, std::string_view text) {
  const auto seconds = parse_seconds(text);
  if (!seconds || *seconds <= 0 || std::chrono::duration<double>(*seconds) > longest_duration) {
    fail(ErrorKind::invalid_input,
         "{} cannot be '{}'; it takes a duration (such as 90s, 15m or 24h) above 0 and up to {}",
         setting, text, format_duration(longest_duration));
  }
  return to_duration(*seconds);
}

std::optional<std::filesystem::path> socket_path(std::string_view address) {
  for (const std::string_view scheme : {"unix://", "unix:"}) {
    if (address.starts_with(scheme)) {
      return address.substr(scheme.size());
    }
  }
  return std::nullopt;
}

std::filesystem::path libexec_directory() {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path() /
         BENCHD_WORKER_DIR;
}

std::string host_name() {
  utsname system{};
  ::uname(&system);
  return valid_utf8(system.nodename);
}

}  // namespace benchd::server
