#include "common/model/parameters.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "benchd/v1/workload.pb.h"
#include "common/error.h"
#include "common/text/units.h"
#include "common/text/words.h"

namespace benchd {
namespace {

// From here up a double no longer tells neighbouring integers apart.
constexpr double integer_limit = 0x1p53;

std::optional<double> if_whole(std::optional<double> number) {
  const bool whole = number && *number == std::floor(*number) && std::abs(*number) < integer_limit;
  return whole ? number : std::nullopt;
}

std::optional<double> parse_number_or_percent(std::string_view text) {
  if (!text.ends_with('%')) {
    return parse_number(text);
  }
  const auto percent = parse_number(text.substr(0, text.size() - 1));
  return percent ? std::optional(*percent / 100) : std::nullopt;
}

std::optional<std::string> spell_in_range(const v1::Parameter& parameter,
                                          std::optional<double> number) {
  if (!number || (parameter.has_minimum() && *number < parameter.minimum()) ||
      (parameter.has_maximum() && *number > parameter.maximum())) {
    return std::nullopt;
  }
  return fmt::format("{}", *number == 0 ? 0.0 : *number);  // never "-0"
}

std::optional<std::string> spell_boolean(std::string_view text) {
  if (text == "true" || text == "yes" || text == "on" || text == "1") {
    return "true";
  }
  if (text == "false" || text == "no" || text == "off" || text == "0") {
    return "false";
  }
  return std::nullopt;
}

bool is_sha256(std::string_view text) {
  return text.size() == 64 && text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

std::optional<std::string> spell(const v1::Parameter& parameter, std::string_view text) {
  switch (parameter.type()) {
    case v1::PARAMETER_TYPE_INTEGER:
      return spell_in_range(parameter, if_whole(parse_number(text)));
    case v1::PARAMETER_TYPE_REAL:
      return spell_in_range(parameter, parse_number_or_percent(text));
    case v1::PARAMETER_TYPE_SIZE:
      return spell_in_range(parameter, if_whole(parse_bytes(text)));
    case v1::PARAMETER_TYPE_DURATION:
      return spell_in_range(parameter, parse_seconds(text));
    case v1::PARAMETER_TYPE_BOOLEAN:
      return spell_boolean(text);
    case v1::PARAMETER_TYPE_FILE:
      return is_sha256(text) ? std::optional<std::string>(text) : std::nullopt;
    case v1::PARAMETER_TYPE_CHOICE:
      return std::nullopt;
    default:  // text, and any type that a newer worker declares
      return std::string(text);
  }
}

std::string with_range(std::string_view noun, const v1::Parameter& parameter,
                       std::string (*format_bound)(double)) {
  if (parameter.has_minimum() && parameter.has_maximum()) {
    return fmt::format("{} from {} to {}", noun, format_bound(parameter.minimum()),
                       format_bound(parameter.maximum()));
  }
  if (parameter.has_minimum()) {
    return fmt::format("{} of at least {}", noun, format_bound(parameter.minimum()));
  }
  if (parameter.has_maximum()) {
    return fmt::format("{} of at most {}", noun, format_bound(parameter.maximum()));
  }
  return std::string(noun);
}

std::string describe_type(const v1::Parameter& parameter) {
  switch (parameter.type()) {
    case v1::PARAMETER_TYPE_INTEGER:
      return with_range("a whole number", parameter,
                        [](double bound) { return fmt::format("{}", bound); });
    case v1::PARAMETER_TYPE_REAL:
      return with_range("a number", parameter,
                        [](double bound) { return fmt::format("{:.10g}", bound); });
    case v1::PARAMETER_TYPE_SIZE:
      return with_range("a size (such as 256MiB)", parameter, format_bytes);
    case v1::PARAMETER_TYPE_DURATION:
      return with_range("a duration (such as 500ms, 10s or 5m)", parameter, format_seconds);
    case v1::PARAMETER_TYPE_BOOLEAN:
      return "true or false";
    case v1::PARAMETER_TYPE_FILE:
      return "an uploaded file, named by its SHA-256";
    default:
      return "text";
  }
}

}  // namespace

std::string describe_values(const v1::Parameter& parameter) {
  const std::string choices = fmt::format("{}", fmt::join(parameter.choices(), ", "));
  if (parameter.type() == v1::PARAMETER_TYPE_CHOICE) {
    return "one of " + choices;
  }
  return describe_type(parameter) + (choices.empty() ? "" : ", or " + choices);
}

std::string canonical_value(const v1::Parameter& parameter, std::string_view text) {
  const auto& choices = parameter.choices();
  if (std::ranges::find(choices, text) != choices.end()) {
    return std::string(text);
  }
  if (auto spelled = spell(parameter, text)) {
    return *std::move(spelled);
  }
  if (parameter.type() == v1::PARAMETER_TYPE_CHOICE) {
    fail(ErrorKind::invalid_input, "--{} cannot be '{:.80}'; {}", parameter.name(), text,
         suggest(text, {choices.begin(), choices.end()}));
  }
  fail(ErrorKind::invalid_input, "--{} cannot be '{:.80}'; it takes {}", parameter.name(), text,
       describe_values(parameter));
}

}  // namespace benchd
