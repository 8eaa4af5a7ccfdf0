#include "common/model/parameters.h"

#include <fmt/ranges.h>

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

// "16k" is 16384, as it is for a size.
std::optional<double> parse_count(std::string_view text) {
  const bool has_suffix =
      !text.empty() && std::string_view("kKMG").find(text.back()) != std::string_view::npos;
  return has_suffix ? parse_bytes(text) : parse_number(text);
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

bool is_numeric(const v1::Parameter& parameter) {
  const v1::ParameterType type = parameter.type();
  return type == v1::PARAMETER_TYPE_INTEGER || type == v1::PARAMETER_TYPE_REAL ||
         type == v1::PARAMETER_TYPE_SIZE || type == v1::PARAMETER_TYPE_DURATION;
}

bool is_sha256(std::string_view text) {
  return text.size() == 64 && text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

std::optional<std::string> spell(const v1::Parameter& parameter, std::string_view text) {
  switch (parameter.type()) {
    case v1::PARAMETER_TYPE_INTEGER:
      return spell_in_range(parameter, if_whole(parse_count(text)));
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

std::vector<std::string> swept_values(const v1::Parameter& parameter, std::string_view text) {
  constexpr std::size_t most_values = 10'000;
  const std::size_t dots = text.find("..");
  if (dots == std::string_view::npos || !is_numeric(parameter)) {
    return {canonical_value(parameter, text)};
  }
  const auto refuse = [&](std::string_view why) {
    fail(ErrorKind::invalid_input, "--{} cannot be '{:.80}'; {}", parameter.name(), text, why);
  };
  const auto number = [&](const v1::Parameter& kind, std::string_view part) {
    return parse_number(canonical_value(kind, part)).value_or(NAN);
  };
  const std::string_view rest = text.substr(dots + 2);
  std::size_t mark = rest.find_last_of("+x");
  if (mark != std::string_view::npos && mark > 0 &&
      (rest[mark - 1] == 'e' || rest[mark - 1] == 'E')) {
    mark = std::string_view::npos;  // the sign of an exponent
  }
  const bool adds = mark != std::string_view::npos && rest[mark] == '+';
  const double first = number(parameter, text.substr(0, dots));
  const double last = number(parameter, rest.substr(0, mark));
  v1::Parameter step_kind;
  step_kind.set_name(parameter.name());
  step_kind.set_type(adds ? parameter.type() : v1::PARAMETER_TYPE_REAL);
  const double step = mark == std::string_view::npos ? 2 : number(step_kind, rest.substr(mark + 1));
  const bool rises = first <= last && (adds ? step > 0 : step > 1 && first > 0);
  if (!rises) {
    refuse("a range rises: 128..16k doubles, 1..1000x10 multiplies and 0..8+2 adds");
  }
  const bool is_whole =
      parameter.type() == v1::PARAMETER_TYPE_INTEGER || parameter.type() == v1::PARAMETER_TYPE_SIZE;
  std::vector<std::string> values;
  for (int place = 0;; ++place) {
    const double exact = adds ? first + place * step : first * std::pow(step, place);
    // Rounded, or 0.1..0.3+0.1 would miss its end.
    const std::string value =
        is_whole ? fmt::format("{:.0f}", exact) : fmt::format("{:.12g}", exact);
    if (parse_number(value).value_or(INFINITY) > last) {
      return values;
    }
    if (values.size() == most_values) {
      refuse(fmt::format("a range has at most {} values", most_values));
    }
    values.push_back(canonical_value(parameter, value));
  }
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
