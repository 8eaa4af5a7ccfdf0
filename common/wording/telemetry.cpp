#include "common/wording/telemetry.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numeric>
#include <span>
#include <string_view>

#include "common/text/units.h"
#include "common/wording/values.h"

namespace benchd {
namespace {

std::string in_celsius(double degrees) { return fmt::format("{:.0f} °C", degrees); }
std::string in_watts(double watts) { return fmt::format("{:.0f} W", watts); }
std::string in_hertz(double hertz) { return format_rate(hertz, "Hz"); }

// The scale spans at least a tenth of the highest value, so that noise stays flat.
std::string sparkline(std::span<const double> values) {
  constexpr auto bars = std::to_array<std::string_view>({"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"});
  constexpr auto top = static_cast<double>(bars.size() - 1);
  const std::size_t width = std::min<std::size_t>(values.size(), 24);
  const auto [lowest, highest] = std::ranges::minmax(values);
  const double range = std::max(highest - lowest, std::abs(highest) / 10);
  std::string line;
  for (std::size_t column = 0; column < width; ++column) {
    const std::size_t begin = column * values.size() / width;
    const auto part = values.subspan(begin, (column + 1) * values.size() / width - begin);
    const double mean = std::reduce(part.begin(), part.end()) / static_cast<double>(part.size());
    const double drop = (highest - mean) / range;
    line += bars.at(
        static_cast<std::size_t>(std::lround(top * (1 - (drop > 0 ? std::min(drop, 1.0) : 0)))));
  }
  return line;
}

}  // namespace

std::string describe_sensors(const v1::Telemetry& telemetry) {
  const std::string limit =
      telemetry.has_power_limit_w() ? " of " + in_watts(telemetry.power_limit_w()) : "";
  return list_present(
      {telemetry.has_clock_hz() ? in_hertz(telemetry.clock_hz()) : "",
       telemetry.has_memory_clock_hz() ? "memory " + in_hertz(telemetry.memory_clock_hz()) : "",
       telemetry.has_temperature_c() ? in_celsius(telemetry.temperature_c()) : "",
       telemetry.has_power_w() ? in_watts(telemetry.power_w()) + limit : ""});
}

std::string describe_energy(const v1::Result& result) {
  const v1::Telemetry& telemetry = result.telemetry();
  if (!telemetry.has_energy_j()) {
    const auto asked = result.params().find("energy");
    return asked != result.params().end() && asked->second == "true"
               ? "not measured: the device has no energy counter that benchd may read"
               : "";
  }
  const std::string& rate_unit = result.headline().unit();
  const std::string unit = rate_unit.substr(0, rate_unit.rfind('/')) + "/J";
  return list_present(
      {fmt::format("{} in {}", format_rate(telemetry.energy_j(), "J"),
                   format_seconds(telemetry.window_s())),
       telemetry.has_work_per_j() ? format_rate(telemetry.work_per_j(), unit) : ""});
}

std::vector<std::string> describe_disturbances(const v1::Result& result) {
  const v1::Telemetry& telemetry = result.telemetry();
  std::vector<std::string> lines;
  if (!telemetry.throttle_reasons().empty()) {
    std::string line =
        fmt::format("clock lowered by: {}", fmt::join(telemetry.throttle_reasons(), ", "));
    std::ranges::replace(line, '_', ' ');
    lines.push_back(std::move(line));
  }
  if (const std::uint32_t others = telemetry.other_processes(); others > 0) {
    lines.push_back(fmt::format("{} other process{} on the GPU", others, others == 1 ? "" : "es"));
  }
  if (telemetry.has_foreign_cpu_share() && std::ranges::count(result.flags(), "contended") > 0) {
    lines.push_back(fmt::format("other processes took {:.1f}% of its cores, a hypervisor {:.1f}%",
                                100 * telemetry.foreign_cpu_share(),
                                100 * telemetry.stolen_cpu_share()));
  }
  if (telemetry.corrected_ecc_errors() > 0) {
    lines.push_back(count_of(telemetry.corrected_ecc_errors(), "corrected ECC error"));
  }
  if (telemetry.uncorrected_ecc_errors() > 0) {
    lines.push_back(count_of(telemetry.uncorrected_ecc_errors(), "uncorrected ECC error"));
  }
  return lines;
}

std::vector<std::string> describe_launches(const v1::Validation& validation) {
  if (!validation.has_launches()) {
    return {};
  }
  const v1::LaunchChecks& launches = validation.launches();
  std::vector<std::string> lines{list_present(
      {fmt::format("{} checked, {} wrong", launches.checked(), launches.wrong()),
       launches.has_first_wrong_s()
           ? fmt::format("the first being number {}, after {}", launches.first_wrong_launch() + 1,
                         format_seconds(launches.first_wrong_s()))
           : ""})};
  for (const v1::WrongValue& value : validation.wrong_values()) {
    lines.push_back(list_present(
        {value.has_index() ? fmt::format("{}[{}]", value.output(), value.index()) : value.output(),
         value.has_core() ? fmt::format("on core {}", value.core()) : "",
         value.has_found_bits() ? fmt::format("{}{}bits {:#x} for {:#x}", value.precision(),
                                              value.precision().empty() ? "" : " ",
                                              value.found_bits(), value.expected_bits())
                                : "",
         value.has_address() ? fmt::format("at {:#x}", value.address()) : "",
         value.count() > 1 ? fmt::format("{} times", value.count()) : ""}));
  }
  if (validation.has_wrong_value_count()) {
    lines.push_back(count_of(validation.wrong_value_count(), "wrong value") + " in all");
  }
  return lines;
}

std::vector<std::pair<std::string, std::string>> describe_counters(
    const v1::HealthCounters& counters) {
  const v1::HealthCounters& c = counters;
  std::vector<std::pair<std::string, std::string>> lines;
  const auto add = [&](const char* name, bool is_known, const auto& value) {
    if (is_known) {
      lines.emplace_back(name, fmt::to_string(value));
    }
  };
  const auto yes_if = [](bool is_so) { return is_so ? "yes" : "no"; };
  std::vector<std::string> xids;
  for (const auto& [xid, count] :
       std::map<std::uint32_t, std::uint32_t>(c.xids().begin(), c.xids().end())) {
    xids.push_back(fmt::format("{} ({})", xid, count_of(count, "time")));
  }
  add("unreadable", !c.unreadable_reason().empty(), c.unreadable_reason());
  add("corrected in SRAM", c.has_corrected_sram_errors(), c.corrected_sram_errors());
  add("uncorrected in SRAM", c.has_uncorrected_sram_errors(), c.uncorrected_sram_errors());
  add("corrected in DRAM", c.has_corrected_dram_errors(), c.corrected_dram_errors());
  add("uncorrected in DRAM", c.has_uncorrected_dram_errors(), c.uncorrected_dram_errors());
  add("remapped rows", c.has_remapped_rows(), c.remapped_rows());
  add("remapping pending", c.has_row_remapping_pending(), yes_if(c.row_remapping_pending()));
  add("remapping failed", c.has_row_remapping_failed(), yes_if(c.row_remapping_failed()));
  add("Xids", c.xids_watched() || !xids.empty(), xids.empty() ? "none" : list_present(xids));
  add("driver asks for", !c.recovery_action().empty(), c.recovery_action());
  add("PCIe replays", c.has_pcie_replays(), c.pcie_replays());
  add("corrected on PCIe", c.has_pcie_corrected_errors(), c.pcie_corrected_errors());
  add("uncorrected on PCIe", c.has_pcie_uncorrected_errors(), c.pcie_uncorrected_errors());
  add("NVLinks up", c.has_nvlinks(), fmt::format("{} of {}", c.nvlinks_up(), c.nvlinks()));
  add("NVLink errors", c.has_nvlink_errors(), c.nvlink_errors());
  add("memory temperature", c.has_memory_temperature_c(),
      fmt::format("{:.0f} °C", c.memory_temperature_c()));
  return lines;
}

std::string describe_moment(const v1::TimelinePoint& point, const std::string& rate_unit) {
  const std::string values =
      list_present({point.has_rate() ? format_rate(point.rate(), rate_unit) : "",
                    point.has_temperature_c() ? in_celsius(point.temperature_c()) : "",
                    point.has_power_w() ? in_watts(point.power_w()) : "",
                    point.has_clock_hz() ? in_hertz(point.clock_hz()) : ""});
  return values.empty() ? "" : fmt::format("{}: {}", format_seconds(point.time_s()), values);
}

std::vector<std::string> describe_timeline(const v1::Result& result) {
  using Point = v1::TimelinePoint;
  std::vector<std::string> lines;
  const auto add = [&](std::string_view name, auto has, auto get, const auto& format) {
    std::vector<double> values;
    for (const Point& point : result.timeline().points()) {
      if (std::invoke(has, point)) {
        values.push_back(std::invoke(get, point));
      }
    }
    if (!values.empty()) {
      const auto [lowest, highest] = std::ranges::minmax(values);
      lines.push_back(fmt::format("{:<11} {} {} to {}", name, sparkline(values), format(lowest),
                                  format(highest)));
    }
  };
  add("rate", &Point::has_rate, &Point::rate,
      [&](double rate) { return format_rate(rate, result.headline().unit()); });
  add("temperature", &Point::has_temperature_c, &Point::temperature_c, in_celsius);
  add("power", &Point::has_power_w, &Point::power_w, in_watts);
  add("clock", &Point::has_clock_hz, &Point::clock_hz, in_hertz);
  return lines;
}

}  // namespace benchd
