#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

namespace benchd::harness {

struct NumaNode {
  // The system's own number for it.
  unsigned index = 0;
  // Those that may be used. Memory on a card or beside a processor's own has none.
  std::vector<unsigned> logical_cpus;
  std::size_t memory_bytes = 0;
};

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
  // Those that the first core has.
  std::map<std::string, std::size_t> core_cache_bytes;
  std::size_t memory_bytes = 0;
  // None if the process may not choose where its memory goes.
  std::vector<NumaNode> numa_nodes;
};

// Call it before any thread is pinned.
Host inspect_host();

// For whole pages that nothing has touched. Throws if the system refuses.
void bind_to_node(void* memory, std::size_t bytes, unsigned node);

// The host's share of a result's circumstances, as they are now.
std::map<std::string, std::string> host_environment(const Host& host);

}  // namespace benchd::harness
