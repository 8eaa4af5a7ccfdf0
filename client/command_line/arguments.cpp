#include "client/command_line/arguments.h"

#include <algorithm>
#include <ranges>

#include "benchd/v1/workload.pb.h"
#include "common/error.h"
#include "common/model/parameters.h"
#include "common/text/moment.h"
#include "common/text/units.h"
#include "common/text/words.h"

namespace benchd::client {
namespace {

// The client's own flags are read like workload parameters, so both accept the same spellings.
v1::Parameter flag_as_parameter(const std::string& flag, v1::ParameterType type) {
  v1::Parameter parameter;
  parameter.set_name(flag);
  parameter.set_type(type);
  return parameter;
}

}  // namespace

Arguments::Arguments(std::vector<std::string> words, std::vector<Flag> flags)
    : words_(std::move(words)), flags_(std::move(flags)) {
  split_words();
}

Arguments Arguments::with_flags(const std::vector<Flag>& more) const {
  std::vector<Flag> flags = flags_;
  flags.insert(flags.end(), more.begin(), more.end());
  return {words_, std::move(flags)};
}

Arguments Arguments::with_value(const std::string& flag, std::string value) const {
  Arguments changed = *this;
  changed.values_.at(flag) = {std::move(value)};
  return changed;
}

void Arguments::reject_unknown_flags() const {
  if (unknown_flags_.empty()) {
    return;
  }
  const std::string& unknown = unknown_flags_.front();
  if (unknown == "--json" || unknown == "--csv") {
    fail(ErrorKind::invalid_input, "unknown flag {}; did you mean '--format {}'?", unknown,
         unknown.substr(2));
  }
  std::vector<std::string> known;
  known.reserve(flags_.size());
  for (const Flag& flag : flags_) {
    known.push_back("--" + flag.name);
  }
  fail(ErrorKind::invalid_input, "unknown flag {:.80}; {}", unknown, suggest(unknown, known));
}

std::vector<std::string> Arguments::list(const std::string& flag) const {
  std::vector<std::string> items;
  for (const std::string& value : values(flag)) {
    if (value.empty()) {
      fail(ErrorKind::invalid_input, "--{} needs a value", flag);
    }
    for (const auto item : std::views::split(value, ',')) {
      if (item.empty()) {
        fail(ErrorKind::invalid_input, "--{} has an empty item in '{:.80}'", flag, value);
      }
      items.emplace_back(item.begin(), item.end());
    }
  }
  return items;
}

std::vector<std::pair<std::string, std::string>> Arguments::pairs(const std::string& flag) const {
  std::vector<std::pair<std::string, std::string>> items;
  for (const std::string& value : values(flag)) {
    const std::size_t equals = value.find('=');
    if (equals == 0 || equals == std::string::npos) {
      fail(ErrorKind::invalid_input, "--{} cannot be '{:.80}'; it takes NAME=VALUE", flag, value);
    }
    items.emplace_back(value.substr(0, equals), value.substr(equals + 1));
  }
  return items;
}

std::optional<std::string> Arguments::text(const std::string& flag) const {
  const std::vector<std::string>& given = values(flag);
  if (given.empty()) {
    return std::nullopt;
  }
  if (std::ranges::adjacent_find(given, std::not_equal_to()) != given.end()) {
    fail(ErrorKind::invalid_input, "--{} takes one value, and was given several", flag);
  }
  return given.front();
}

bool Arguments::is_on(const std::string& flag) const {
  const auto value = text(flag);
  return value &&
         canonical_value(flag_as_parameter(flag, v1::PARAMETER_TYPE_BOOLEAN), *value) == "true";
}

std::optional<std::int64_t> Arguments::integer(const std::string& flag, std::int64_t minimum,
                                               std::int64_t maximum) const {
  const auto value = text(flag);
  if (!value) {
    return std::nullopt;
  }
  v1::Parameter parameter = flag_as_parameter(flag, v1::PARAMETER_TYPE_INTEGER);
  parameter.set_minimum(static_cast<double>(minimum));
  parameter.set_maximum(static_cast<double>(maximum));
  return std::stoll(canonical_value(parameter, *value));
}

std::optional<double> Arguments::seconds(const std::string& flag) const {
  const auto value = text(flag);
  if (!value) {
    return std::nullopt;
  }
  v1::Parameter parameter = flag_as_parameter(flag, v1::PARAMETER_TYPE_DURATION);
  parameter.set_minimum(1e-3);
  return parse_number(canonical_value(parameter, *value));
}

std::size_t choose(const std::string& flag, const std::string& value,
                   const std::vector<std::string>& choices) {
  const auto found = std::ranges::find(choices, value);
  if (found == choices.end()) {
    fail(ErrorKind::invalid_input, "--{} cannot be '{:.80}'; {}", flag, value,
         suggest(value, choices));
  }
  return static_cast<std::size_t>(found - choices.begin());
}

google::protobuf::Timestamp parse_moment(const std::string& flag, const std::string& text,
                                         const google::protobuf::Timestamp& now) {
  const auto moment = read_moment(text, now, TimeZone::local);
  if (!moment) {
    fail(ErrorKind::invalid_input, "--{} cannot be '{:.80}'; it takes {}", flag, text,
         moment_forms);
  }
  return *moment;
}

}  // namespace benchd::client
