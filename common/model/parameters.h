#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace benchd {

namespace v1 {
class Parameter;
}

// The one spelling of a value that results and keys hold. Throws Error, with the valid range or
// a suggestion, if the parameter does not take the value.
std::string canonical_value(const v1::Parameter& parameter, std::string_view text);

// The same for one item of a sweep, which for a number may be a range: FIRST..LAST doubles,
// FIRST..LASTxFACTOR multiplies and FIRST..LAST+STEP adds.
std::vector<std::string> swept_values(const v1::Parameter& parameter, std::string_view text);

// What the parameter takes, in words: "a whole number from 2 to 100000000".
std::string describe_values(const v1::Parameter& parameter);

}  // namespace benchd
