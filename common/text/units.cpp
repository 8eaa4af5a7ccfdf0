#include "common/text/units.h"

#include <fmt/core.h>

#include <array>
#include <boost/algorithm/string/predicate.hpp>
#include <cctype>
#include <charconv>
#include <cmath>
#include <span>

namespace benchd {
namespace {

struct Unit {
  std::string_view name;
  double size;
};

constexpr std::array binary_units{Unit{"B", 1},        Unit{"KiB", 0x1p10}, Unit{"MiB", 0x1p20},
                                  Unit{"GiB", 0x1p30}, Unit{"TiB", 0x1p40}, Unit{"PiB", 0x1p50}};
constexpr std::array other_byte_units{Unit{"K", 0x1p10}, Unit{"M", 0x1p20}, Unit{"G", 0x1p30},
                                      Unit{"T", 0x1p40}, Unit{"kB", 1e3},   Unit{"MB", 1e6},
                                      Unit{"GB", 1e9},   Unit{"TB", 1e12}};
constexpr std::array time_units{Unit{"ns", 1e-9}, Unit{"us", 1e-6}, Unit{"ms", 1e-3}, Unit{"s", 1},
                                Unit{"min", 60},  Unit{"h", 3600},  Unit{"d", 86400}};
constexpr std::array other_time_units{Unit{"m", 60}};
constexpr std::array si_prefixes{Unit{"", 1},    Unit{"k", 1e3},  Unit{"M", 1e6},
                                 Unit{"G", 1e9}, Unit{"T", 1e12}, Unit{"P", 1e15}};

std::optional<double> parse_with_unit(std::string_view text, std::span<const Unit> units) {
  for (const Unit& unit : units) {
    if (!boost::iends_with(text, unit.name)) {
      continue;
    }
    std::string_view digits = text.substr(0, text.size() - unit.name.size());
    if (digits.ends_with(' ')) {
      digits.remove_suffix(1);
    }
    if (const auto number = parse_number(digits)) {
      // Dividing by an exact power of ten keeps "9ms" equal to "0.009".
      const double value =
          unit.size < 1 ? *number / std::round(1 / unit.size) : *number * unit.size;
      return std::isfinite(value) ? std::optional(value) : std::nullopt;
    }
  }
  return std::nullopt;
}

std::optional<double> parse_quantity(std::string_view text, std::span<const Unit> units,
                                     std::span<const Unit> other_units) {
  if (const auto value = parse_with_unit(text, units)) {
    return value;
  }
  if (const auto value = parse_with_unit(text, other_units)) {
    return value;
  }
  return parse_number(text);
}

const Unit& largest_unit_within(double value, std::span<const Unit> ascending) {
  const Unit* chosen = &ascending.front();
  for (const Unit& unit : ascending) {
    // From 999.5 up, three digits would round to "1000".
    if (std::abs(value) >= 0.9995 * unit.size) {
      chosen = &unit;
    }
  }
  return *chosen;
}

std::string three_digits(double value) {
  const double size = std::abs(value);
  const int decimals = static_cast<int>(size < 9.995) + static_cast<int>(size < 99.95);
  return fmt::format("{:.{}f}", value, decimals);
}

}  // namespace

std::optional<double> parse_number(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) {
    text.remove_prefix(1);
  }
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc{} || end != text.end() || !std::isfinite(value)) {
    return std::nullopt;
  }
  return value;
}

std::optional<double> parse_bytes(std::string_view text) {
  return parse_quantity(text, binary_units, other_byte_units);
}

std::optional<double> parse_seconds(std::string_view text) {
  return parse_quantity(text, time_units, other_time_units);
}

std::string format_bytes(double bytes) {
  const Unit& unit = largest_unit_within(bytes, binary_units);
  if (unit.size == 1) {
    return fmt::format("{:.0f} B", bytes);
  }
  return fmt::format("{} {}", three_digits(bytes / unit.size), unit.name);
}

std::string format_seconds(double seconds) {
  if (seconds == 0) {
    return "0 s";
  }
  const Unit& unit = largest_unit_within(seconds, time_units);
  return fmt::format("{} {}", three_digits(seconds / unit.size), unit.name);
}

std::string format_rate(double value, std::string_view unit) {
  if (unit == "s") {
    return format_seconds(value);
  }
  const Unit& prefix = largest_unit_within(value, si_prefixes);
  // A prefix joins a symbol ("GB/s") but stands apart from a word ("G interactions/s").
  const bool is_word = !unit.empty() && std::islower(static_cast<unsigned char>(unit[0])) != 0;
  return fmt::format("{} {}{}{}", three_digits(value / prefix.size), prefix.name,
                     is_word && !prefix.name.empty() ? " " : "", unit);
}

}  // namespace benchd
