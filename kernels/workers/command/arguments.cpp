#include "kernels/workers/command/arguments.h"

#include <re2/re2.h>

#include <algorithm>
#include <cctype>

#include "common/error.h"

namespace benchd::command {
namespace {

void check_text_value(const OwnParameter& parameter, const std::string& value) {
  constexpr std::size_t max_text_bytes = 1024;
  const auto refuse = [&](std::string_view cause) {
    fail(ErrorKind::invalid_input, "--{} cannot be '{:.80}': {}", parameter.declared.name(), value,
         cause);
  };
  if (value.empty() || value.size() > max_text_bytes) {
    refuse(fmt::format("it takes 1 to {} bytes", max_text_bytes));
  }
  if (std::ranges::any_of(value, [](unsigned char letter) { return std::iscntrl(letter) != 0; })) {
    refuse("it has a control character");
  }
  // '@' names a file of further options to compilers, Java and Python's argparse.
  if (value.find_first_of("-+@ ") == 0) {
    refuse("it must not begin like an option");
  }
  if (!RE2::FullMatch(value, *parameter.pattern)) {
    refuse("it must match " + parameter.pattern->pattern());
  }
}

}  // namespace

std::string fill_placeholders(std::string_view text, const PlaceholderLookup& lookup) {
  static const RE2 next_placeholder(R"((?s)(.*?)(?:\{(\{[a-z][\w.-]*\})\}|\{([a-z][\w.-]*)\}))",
                                    RE2::Latin1);
  re2::StringPiece rest(text.data(), text.size());
  std::string filled;
  for (std::string literal, escaped, name;
       RE2::Consume(&rest, next_placeholder, &literal, &escaped, &name);) {
    filled += literal;
    filled += name.empty() ? escaped : lookup(name, filled);
  }
  return filled.append(rest.data(), rest.size());
}

const OwnParameter* find_own_parameter(const Definition& definition, const std::string& name) {
  const auto found = std::ranges::find_if(
      definition.parameters, [&](const OwnParameter& one) { return one.declared.name() == name; });
  return found == definition.parameters.end() ? nullptr : &*found;
}

std::string spell_argument(const OwnParameter& parameter, const std::string& value) {
  if (parameter.declared.type() == v1::PARAMETER_TYPE_TEXT) {
    check_text_value(parameter, value);
  }
  const auto spelling = parameter.spellings.find(value);
  return spelling == parameter.spellings.end() ? value : spelling->second;
}

}  // namespace benchd::command
