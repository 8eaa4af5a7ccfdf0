#include "kernels/harness/memory_limit.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <limits>

namespace benchd::harness {
namespace {

// The least that any level of the group allows. Without a limit the file says "max".
std::size_t least_cgroup_limit(std::string folder, const std::filesystem::path& group,
                               const char* file) {
  std::size_t least = std::numeric_limits<std::size_t>::max();
  for (const std::filesystem::path& level : group) {
    folder += "/" + level.string();
    if (std::size_t limit = 0; std::ifstream(folder + "/" + file) >> limit) {
      least = std::min(least, limit);
    }
  }
  return least;
}

}  // namespace

std::size_t allowed_memory_bytes(const std::string& root) {
  auto allowed = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  const std::string mount = root + "/sys/fs/cgroup";
  std::ifstream memberships(root + "/proc/self/cgroup");
  // Each line is "ID:CONTROLLERS:GROUP", with no controllers in version 2.
  for (std::string id, controllers, group; std::getline(memberships, id, ':') &&
                                           std::getline(memberships, controllers, ':') &&
                                           std::getline(memberships, group);) {
    if (controllers.empty()) {
      allowed = std::min(allowed, least_cgroup_limit(mount, group, "memory.max"));
    } else if (controllers == "memory") {
      allowed =
          std::min(allowed, least_cgroup_limit(mount + "/memory", group, "memory.limit_in_bytes"));
    }
  }
  return allowed;
}

}  // namespace benchd::harness
