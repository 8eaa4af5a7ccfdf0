#include "client/output/memory_levels.h"

#include <fmt/format.h>

#include <map>

#include "client/output/table.h"
#include "common/model/memory_levels.h"
#include "common/text/units.h"

namespace benchd::client {

void print_levels(std::span<const v1::BandwidthCeiling> levels, Console& console) {
  using enum Table::Layout;
  Table table({{"level"},
               {"bandwidth", right},
               {"size", right},
               {"claimed", right},
               {"latency", right},
               {"one core's", right},
               {"claimed", right}});
  const auto size = [](std::uint64_t bytes) {
    return bytes > 0 ? format_bytes(static_cast<double>(bytes)) : "";
  };
  for (const v1::BandwidthCeiling& level : levels) {
    table.add_row(
        {{level_name(level.level())},
         {level.bytes_per_s() > 0 ? format_rate(level.bytes_per_s(), "B/s") : "", Style::bold},
         {size(level.size_bytes())},
         {size(level.claimed_bytes()), Style::faint},
         {level.has_latency_s() ? format_seconds(level.latency_s()) : "", Style::bold},
         {size(level.core_size_bytes())},
         {size(level.claimed_core_bytes()), Style::faint}});
  }
  table.print(console);
}

void print_levels_found(const std::vector<const v1::Result*>& results, Console& console) {
  std::map<std::string, std::vector<MemoryProbe>> sweeps;
  for (const v1::Result* result : results) {
    if (auto probe = memory_probe(*result)) {
      std::string title =
          fmt::format("{} on {}, {}", result->device().name(), result->node(),
                      result->platform().empty() ? result->backend() : result->platform());
      for (const char* name : {"threads", "isa"}) {
        title += result->params().contains(name)
                     ? fmt::format(" {}={}", name, result->params().at(name))
                     : "";
      }
      sweeps[title].push_back(*std::move(probe));
    }
  }
  for (const auto& [title, probes] : sweeps) {
    if (const auto levels = find_levels(probes); levels.size() > 1) {
      console.print({});
      if (sweeps.size() > 1) {
        console.print({{title, Style::faint}});
      }
      print_levels(levels, console);
    }
  }
}

}  // namespace benchd::client
