#pragma once

#include <string>
#include <string_view>

namespace benchd {

namespace v1 {
class Parameter;
}

// The one spelling of a value that results and keys hold. Throws Error, with the valid range or
// a suggestion, if the parameter does not take the value.
std::string canonical_value(const v1::Parameter& parameter, std::string_view text);

// What the parameter takes, in words: "a whole number from 2 to 100000000".
std::string describe_values(const v1::Parameter& parameter);

}  // namespace benchd
