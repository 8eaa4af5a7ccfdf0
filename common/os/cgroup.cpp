#include "common/os/cgroup.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <vector>

namespace benchd {
namespace {

// The folders of this process's group and of those above it, in either version of cgroups.
std::vector<std::string> cgroup_folders(const std::string& root, const std::string& controller) {
  std::vector<std::string> folders;
  std::ifstream memberships(root + "/proc/self/cgroup");
  // Each line is "ID:CONTROLLERS:GROUP", with no controllers in version 2.
  for (std::string id, controllers, group; std::getline(memberships, id, ':') &&
                                           std::getline(memberships, controllers, ':') &&
                                           std::getline(memberships, group);) {
    if (!controllers.empty() &&
        ("," + controllers + ",").find("," + controller + ",") == std::string::npos) {
      continue;
    }
    std::string folder = root + "/sys/fs/cgroup/" + (controllers.empty() ? "" : controller);
    for (const std::filesystem::path& level : std::filesystem::path(group)) {
      if (!level.empty()) {
        folder += "/" + level.string();
        folders.push_back(folder + "/");
      }
    }
  }
  return folders;
}

// Without a limit the files say "max" or -1.
std::optional<double> rationed_cpus(const std::string& folder) {
  double quota_us = 0;
  double period_us = 0;
  if (!(std::ifstream(folder + "cpu.max") >> quota_us >> period_us)) {
    std::ifstream(folder + "cpu.cfs_quota_us") >> quota_us;
    std::ifstream(folder + "cpu.cfs_period_us") >> period_us;
  }
  return quota_us > 0 && period_us > 0 ? std::optional(quota_us / period_us) : std::nullopt;
}

std::uint64_t throttled_periods(const std::string& folder) {
  std::ifstream statistics(folder + "cpu.stat");
  std::uint64_t count = 0;
  for (std::string name; statistics >> name >> count;) {
    if (name == "nr_throttled") {
      return count;
    }
  }
  return 0;
}

}  // namespace

std::size_t allowed_memory_bytes(const std::string& root) {
  auto allowed = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  for (const std::string& folder : cgroup_folders(root, "memory")) {
    for (const char* file : {"memory.max", "memory.limit_in_bytes"}) {
      if (std::size_t limit = 0; std::ifstream(folder + file) >> limit) {
        allowed = std::min(allowed, limit);
      }
    }
  }
  return allowed;
}

std::optional<CpuQuota> cpu_quota(const std::string& root) {
  std::optional<CpuQuota> least;
  for (const std::string& folder : cgroup_folders(root, "cpu")) {
    if (const auto cpus = rationed_cpus(folder)) {
      const CpuQuota above = least.value_or(CpuQuota{.cpus = *cpus});
      least = {.cpus = std::min(above.cpus, *cpus),
               .throttled_periods = above.throttled_periods + throttled_periods(folder)};
    }
  }
  return least;
}

}  // namespace benchd
