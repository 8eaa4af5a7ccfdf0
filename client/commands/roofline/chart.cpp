#include "client/commands/roofline/chart.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "common/text/units.h"

namespace benchd::client {
namespace {

LogAxis axis_around(const std::vector<double>& values) {
  const auto [least, most] = std::ranges::minmax(values);
  const auto decade = [](double exponent) {
    return static_cast<int>(std::clamp(exponent, -30., 30.));
  };
  const int low = decade(std::floor(std::log10(least)));
  return {.low = low, .high = std::max(low + 1, decade(std::ceil(std::log10(most))))};
}

}  // namespace

double LogAxis::fraction(double value) const {
  return std::clamp((std::log10(value) - low) / (high - low), 0.0, 1.0);
}

ChartAxes chart_axes(const v1::Roofline& roofline) {
  std::vector<double> intensities;
  std::vector<double> rates;
  for (const auto* points : {&roofline.curve(), &roofline.points()}) {
    for (const v1::RooflinePoint& point : *points) {
      intensities.push_back(point.flops_per_byte());
      rates.push_back(point.flops_per_s());
    }
  }
  for (const v1::ComputeCeiling& ceiling : roofline.ceilings()) {
    // Room for both sides of the ridge, and above the roof.
    intensities.push_back(ceiling.ridge_flops_per_byte() / 2);
    intensities.push_back(ceiling.ridge_flops_per_byte() * 2);
    rates.push_back(1.1 * std::max(ceiling.flops_per_s(), ceiling.peak_flops_per_s()));
  }
  const LogAxis intensity = axis_around(intensities);
  rates.push_back(std::pow(10, intensity.low) * roofline.bytes_per_s());
  return {.intensity = intensity, .rate = axis_around(rates)};
}

std::string intensity_tick(int decade) { return fmt::format("{:g}", std::pow(10, decade)); }

std::string rate_tick(int decade) {
  constexpr std::string_view prefixes = "kMGTPE";
  const int thousands = std::clamp(decade / 3, 0, static_cast<int>(prefixes.size()));
  const std::string digits = intensity_tick(decade - 3 * thousands);
  return thousands == 0 ? digits : fmt::format("{} {}", digits, prefixes[thousands - 1]);
}

std::string ceiling_name(const v1::ComputeCeiling& ceiling) {
  return (ceiling.unit() == v1::COMPUTE_UNIT_MATRIX ? "matrix " : "") + ceiling.precision();
}

std::string point_case(const v1::RooflinePoint& point) {
  std::vector<std::string> words;
  for (const auto& [name, value] : sorted(point.params())) {
    const bool needs_name = parse_number(value) || value == "true" || value == "false";
    // That is a file's SHA-256.
    const std::string text = value.size() == 64 ? short_id(value) : value;
    const bool repeats = needs_name && !words.empty() && words.back().ends_with("=" + text);
    if (repeats) {
      words.back().insert(words.back().size() - text.size(), name + "=");
    } else {
      words.push_back(needs_name ? fmt::format("{}={}", name, text) : text);
    }
  }
  return fmt::format("{}", fmt::join(words, " "));
}

std::string point_letter(int index) {
  constexpr int letters = 26;
  const auto letter = static_cast<char>((index < letters ? 'a' : 'A') + index % letters);
  return index < 2 * letters ? std::string(1, letter) : "";
}

}  // namespace benchd::client
