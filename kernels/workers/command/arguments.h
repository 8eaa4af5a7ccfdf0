#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "kernels/workers/command/definition.h"

namespace benchd::command {

// Gives a placeholder's text. `before` is what the argument holds so far.
using PlaceholderLookup =
    std::function<std::string(const std::string& name, const std::string& before)>;

// Replaces each {name}, and turns {{name}} into {name}. What it puts in is not read again.
std::string fill_placeholders(std::string_view text, const PlaceholderLookup& lookup);

// Null if there is none.
const OwnParameter* find_own_parameter(const Definition& definition, const std::string& name);

// What the command gets for a canonical value. Throws invalid_input for a text that the parameter
// does not take, or that a program might take for an option.
std::string spell_argument(const OwnParameter& parameter, const std::string& value);

}  // namespace benchd::command
