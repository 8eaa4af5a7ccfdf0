#include "common/wording/values.h"

#include <fmt/ranges.h>

#include "common/text/units.h"

namespace benchd {

std::string short_id(const std::string& id) { return id.substr(0, 8); }

std::string count_of(std::size_t count, const std::string& noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string uncertainty(const v1::Result& result) {
  const v1::Timing& timing = result.timing();
  if (!timing.has_ci95_low_s() || !timing.has_ci95_high_s() || timing.median_s() <= 0) {
    return "";
  }
  const double percent = 50 * (timing.ci95_high_s() - timing.ci95_low_s()) / timing.median_s();
  const int decimals = static_cast<int>(percent < 9.95) + static_cast<int>(percent < 0.095);
  return fmt::format("±{:.{}f}%", percent, decimals);
}

std::string parameter_value(const v1::Parameter& parameter, const std::string& value,
                            std::span<const v1::Job> jobs) {
  if (parameter.type() == v1::PARAMETER_TYPE_FILE) {
    for (const v1::Job& job : jobs) {
      if (job.spec().input_names().contains(value)) {
        return job.spec().input_names().at(value);
      }
    }
    return short_id(value);
  }
  const auto number = parse_number(value);
  if (number && parameter.type() == v1::PARAMETER_TYPE_SIZE) {
    std::string size = format_bytes(*number);
    std::erase(size, ' ');
    return parse_bytes(size) == number ? size : value;  // never rounded
  }
  return number && parameter.type() == v1::PARAMETER_TYPE_DURATION ? value + "s" : value;
}

std::string parameter_value(const v1::Parameter& parameter, const std::string& value,
                            const InputNames& names) {
  return names.contains(value) ? names.at(value) : parameter_value(parameter, value);
}

std::string figure_label(double value, const std::string& unit) {
  return unit == "s" ? format_seconds(value) : format_rate(value, unit);
}

std::string operation_rate(double per_s, const std::string& precision) {
  return format_rate(per_s, precision.starts_with("int") ? "OP/s" : "FLOP/s");
}

const v1::Parameter& find_parameter(const v1::Workload& workload, const std::string& name) {
  for (const v1::Parameter& parameter : workload.parameters()) {
    if (parameter.name() == name) {
      return parameter;
    }
  }
  return v1::Parameter::default_instance();
}

std::string list_present(std::vector<std::string> parts) {
  std::erase(parts, "");
  return fmt::format("{}", fmt::join(parts, ", "));
}

void add_fact(FactList& facts, const std::string& name, const std::string& text,
              const std::string& meaning) {
  if (!text.empty()) {
    v1::Fact& fact = *facts.Add();
    fact.set_name(name);
    fact.set_text(text);
    fact.set_meaning(meaning);
  }
}

}  // namespace benchd
