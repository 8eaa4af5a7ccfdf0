#pragma once

#include <unistd.h>

#include <cstdint>
#include <filesystem>
#include <vector>

namespace benchd::server::supervisor {

// Between the daemon and `benchd-supervisor [OPTION PATH]... WORKER VERB`, over a socket pair. The
// daemon sends nothing: when its end shuts, by choice or because it died, the worker is killed. The
// supervisor sends the worker's wait status as an int, and its end shuts once every descendant is
// gone.

inline constexpr int control_descriptor = 4;

// See Confinement.
inline constexpr const char* hide_option = "--hide";
inline constexpr const char* allow_option = "--allow";

// The release is built with headers from before Landlock. Every architecture has these numbers.
enum LandlockCall : std::uint16_t {
  landlock_create_ruleset = 444,
  landlock_add_rule,
  landlock_restrict_self
};

// 0 or less without Landlock.
inline long landlock_version() {
  constexpr unsigned ask_for_version = 1;
  return ::syscall(landlock_create_ruleset, nullptr, 0, ask_for_version);
}

// The first version forbids every move between directories, which JIT caches rely on.
inline bool can_confine() { return landlock_version() >= 2; }

// Whether `path` is `directory` or lies beneath it. Both must be canonical.
inline bool is_within(const std::filesystem::path& path, const std::filesystem::path& directory) {
  const std::filesystem::path relative = path.lexically_relative(directory);
  return !relative.empty() && *relative.begin() != "..";
}

// Canonical paths.
struct Confinement {
  std::vector<std::filesystem::path> hidden;
  // Exceptions beneath those.
  std::vector<std::filesystem::path> allowed;
};

// From now on neither this process nor its descendants can read, write, move or remove a hidden
// file, except to read one that is already open. False, with errno, if that cannot be arranged.
bool confine(const Confinement& confinement);

}  // namespace benchd::server::supervisor
