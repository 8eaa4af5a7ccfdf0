#include "kernels/harness/measure/host.h"

#include <fmt/core.h>
#include <hwloc.h>
#include <sys/utsname.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <memory>

#include "common/error.h"
#include "common/os/cgroup.h"

namespace benchd::harness {
namespace {

using Topology = std::unique_ptr<hwloc_topology, decltype(&hwloc_topology_destroy)>;

Topology load_allowed_topology() {
  // hwloc's plug-ins would load GPU drivers into a worker that has no use for them.
  setenv("HWLOC_PLUGINS_PATH", "", 0);
  hwloc_topology_t handle = nullptr;
  if (hwloc_topology_init(&handle) != 0) {
    fail(ErrorKind::internal, "hwloc cannot start");
  }
  Topology topology(handle, hwloc_topology_destroy);
  hwloc_topology_set_flags(
      handle, HWLOC_TOPOLOGY_FLAG_IS_THISSYSTEM | HWLOC_TOPOLOGY_FLAG_RESTRICT_TO_CPUBINDING);
  if (hwloc_topology_load(handle) != 0) {
    fail(ErrorKind::internal, "hwloc cannot read this machine's topology");
  }
  return topology;
}

std::vector<hwloc_obj_t> objects_of(const Topology& topology, hwloc_obj_type_t type) {
  std::vector<hwloc_obj_t> objects;
  hwloc_obj_t object = nullptr;
  while ((object = hwloc_get_next_obj_by_type(topology.get(), type, object)) != nullptr) {
    // A package that holds only memory survives the restriction to allowed CPUs.
    if (hwloc_bitmap_iszero(object->cpuset) == 0) {
      objects.push_back(object);
    }
  }
  return objects;
}

std::string cpu_model_of(const Topology& topology) {
  for (hwloc_obj* package : objects_of(topology, HWLOC_OBJ_PACKAGE)) {
    if (const char* model = hwloc_obj_get_info_by_name(package, "CPUModel")) {
      const std::string padded = model;
      return padded.substr(0, padded.find_last_not_of(' ') + 1);
    }
  }
  // Arm processors often have no model name.
  utsname system{};
  uname(&system);
  return fmt::format("{} CPU", system.machine);
}

std::map<std::string, std::size_t> cache_bytes_of(const Topology& topology) {
  std::map<std::string, std::size_t> levels;
  for (const hwloc_obj_type_t level :
       {HWLOC_OBJ_L1CACHE, HWLOC_OBJ_L2CACHE, HWLOC_OBJ_L3CACHE, HWLOC_OBJ_L4CACHE}) {
    for (const hwloc_obj* cache : objects_of(topology, level)) {
      if (cache->attr->cache.size > 0) {
        levels[fmt::format("L{}", cache->attr->cache.depth)] += cache->attr->cache.size;
      }
    }
  }
  return levels;
}

unsigned rank_in_core(const hwloc_obj* cpu) {
  return cpu->parent->type == HWLOC_OBJ_CORE ? cpu->sibling_rank : 0;
}

}  // namespace

Host inspect_host() {
  const Topology topology = load_allowed_topology();
  Host host{.cpu_model = cpu_model_of(topology),
            .cache_bytes = cache_bytes_of(topology),
            .memory_bytes = allowed_memory_bytes()};
  // Whichever level holds the most: on some processors the private caches outweigh the shared one.
  for (const auto& [level, bytes] : host.cache_bytes) {
    host.last_level_cache_bytes = std::max(host.last_level_cache_bytes, bytes);
  }
  std::vector<hwloc_obj_t> cpus = objects_of(topology, HWLOC_OBJ_PU);
  std::ranges::stable_sort(cpus, {}, rank_in_core);
  for (const hwloc_obj* cpu : cpus) {
    host.logical_cpus.push_back(cpu->os_index);
    host.physical_cores += rank_in_core(cpu) == 0 ? 1 : 0;
  }
  return host;
}

std::map<std::string, std::string> host_environment(const Host& host) {
  std::map<std::string, std::string> environment{{"cpu_model", host.cpu_model}};
  std::ifstream governor_file(fmt::format("/sys/devices/system/cpu/cpu{}/cpufreq/scaling_governor",
                                          host.logical_cpus.front()));
  // Virtual machines have none.
  std::string governor = "none";
  governor_file >> governor;
  environment["governor"] = governor;
  if (double load = 0; getloadavg(&load, 1) == 1) {
    environment["load"] = fmt::format("{:.2f}", load);
  }
  if (const auto quota = cpu_quota();
      quota && quota->cpus < static_cast<double>(host.logical_cpus.size())) {
    environment["cpu_quota"] = fmt::format("{:g}", quota->cpus);
  }
  return environment;
}

}  // namespace benchd::harness
