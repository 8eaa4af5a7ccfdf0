#include "server/health/circumstances.h"

#include <fmt/format.h>

#include <cmath>
#include <map>
#include <set>
#include <string>

#include "common/units.h"

namespace benchd::server {
namespace {

// Mean clocks differ this much between any two runs.
constexpr double least_reading_change = 0.03;

std::string throttling_in_words(const v1::Telemetry& telemetry) {
  const std::set<std::string> reasons(telemetry.throttle_reasons().begin(),
                                      telemetry.throttle_reasons().end());
  return reasons.empty() ? "none" : fmt::to_string(fmt::join(reasons, "+"));
}

}  // namespace

std::vector<v1::EnvironmentChange> changed_circumstances(const v1::Result& before,
                                                         const v1::Result& after) {
  std::vector<v1::EnvironmentChange> changes;
  const auto compare = [&](const std::string& name, const std::string& was, const std::string& is) {
    if (was != is) {
      v1::EnvironmentChange& change = changes.emplace_back();
      change.set_name(name);
      change.set_before(was);
      change.set_after(is);
    }
  };
  // A reading that was not taken is 0.
  const auto compare_readings = [&](const std::string& name, double was, double is,
                                    std::string_view unit) {
    if (was > 0 && is > 0 && std::abs(is / was - 1) >= least_reading_change) {
      compare(name, format_rate(was, unit), format_rate(is, unit));
    }
  };
  for (const auto& [name, value] :
       std::map<std::string, std::string>(after.environment().begin(), after.environment().end())) {
    const bool always_differs =
        name == "load" || name == "host" ||
        (name == "pci_address" && before.device().id() != after.device().id());
    if (!always_differs && before.environment().contains(name)) {
      compare(name, before.environment().at(name), value);
    }
  }
  if (before.has_telemetry() && after.has_telemetry()) {
    const v1::Telemetry& was = before.telemetry();
    const v1::Telemetry& is = after.telemetry();
    compare_readings("clock", was.clock_hz(), is.clock_hz(), "Hz");
    compare_readings("memory_clock", was.memory_clock_hz(), is.memory_clock_hz(), "Hz");
    compare("throttling", throttling_in_words(was), throttling_in_words(is));
  }
  return changes;
}

}  // namespace benchd::server
