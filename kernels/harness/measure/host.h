#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

namespace benchd::harness {

// The part of this machine that the process may use.
struct Host {
  std::string cpu_model;
  // One logical CPU of every physical core first, then the cores' other threads.
  std::vector<unsigned> logical_cpus;
  unsigned physical_cores = 0;
  // Summed over those cores.
  std::size_t last_level_cache_bytes = 0;
  // Of each level of data cache, by name, likewise.
  std::map<std::string, std::size_t> cache_bytes;
  std::size_t memory_bytes = 0;
};

// Call it before any thread is pinned.
Host inspect_host();

// The host's share of a result's circumstances, as they are now.
std::map<std::string, std::string> host_environment(const Host& host);

}  // namespace benchd::harness
