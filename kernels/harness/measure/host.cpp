#include "kernels/harness/measure/host.h"

#include <fmt/core.h>
#include <hwloc.h>
#include <sys/utsname.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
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

void add_caches(const Topology& topology, Host& host) {
  for (const hwloc_obj_type_t level :
       {HWLOC_OBJ_L1CACHE, HWLOC_OBJ_L2CACHE, HWLOC_OBJ_L3CACHE, HWLOC_OBJ_L4CACHE}) {
    for (const hwloc_obj* cache : objects_of(topology, level)) {
      if (cache->attr->cache.size > 0) {
        const std::string name = fmt::format("L{}", cache->attr->cache.depth);
        host.cache_bytes[name] += cache->attr->cache.size;
        host.core_cache_bytes.try_emplace(name, cache->attr->cache.size);
      }
    }
  }
}

using Bitmap = std::unique_ptr<hwloc_bitmap_s, decltype(&hwloc_bitmap_free)>;

void add_numa_nodes(const Topology& topology, Host& host) {
  // Containers often forbid every call that concerns it.
  const Bitmap bound(hwloc_bitmap_alloc(), hwloc_bitmap_free);
  hwloc_membind_policy_t policy{};
  if (hwloc_get_membind(topology.get(), bound.get(), &policy,
                        HWLOC_MEMBIND_THREAD | HWLOC_MEMBIND_BYNODESET) != 0) {
    return;
  }
  std::vector<unsigned> unclaimed = host.logical_cpus;
  hwloc_obj_t node = nullptr;
  while ((node = hwloc_get_next_obj_by_type(topology.get(), HWLOC_OBJ_NUMANODE, node)) != nullptr) {
    // hwloc gives memory that has no CPUs those of its neighbour, which it lists first.
    const auto own = std::ranges::stable_partition(
        unclaimed, [&](unsigned cpu) { return hwloc_bitmap_isset(node->cpuset, cpu) == 0; });
    host.numa_nodes.push_back({.index = node->os_index,
                               .logical_cpus = {own.begin(), own.end()},
                               .memory_bytes = node->attr->numanode.local_memory});
    unclaimed.erase(own.begin(), own.end());
  }
}

unsigned rank_in_core(const hwloc_obj* cpu) {
  return cpu->parent->type == HWLOC_OBJ_CORE ? cpu->sibling_rank : 0;
}

}  // namespace

Host inspect_host() {
  const Topology topology = load_allowed_topology();
  Host host{.cpu_model = cpu_model_of(topology), .memory_bytes = allowed_memory_bytes()};
  add_caches(topology, host);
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
  add_numa_nodes(topology, host);
  return host;
}

void bind_to_node(void* memory, std::size_t bytes, unsigned node) {
  const Topology topology = load_allowed_topology();
  const Bitmap nodes(hwloc_bitmap_alloc(), hwloc_bitmap_free);
  hwloc_bitmap_only(nodes.get(), node);
  if (hwloc_set_area_membind(topology.get(), memory, bytes, nodes.get(), HWLOC_MEMBIND_BIND,
                             HWLOC_MEMBIND_STRICT | HWLOC_MEMBIND_BYNODESET) != 0) {
    fail(ErrorKind::unsupported, "the system gives no memory on NUMA node {}: {}", node,
         std::strerror(errno));
  }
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
