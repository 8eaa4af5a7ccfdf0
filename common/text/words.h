#pragma once

#include <google/protobuf/map.h>

#include <string>
#include <string_view>
#include <vector>

namespace benchd {

// "succeeded" for "JOB_STATE_SUCCEEDED"; "unknown" for a newer peer's enumerator, which has no
// name.
std::string last_word(const std::string& enumerator);

// "a=1 b=2", in order of name.
std::string join_pairs(const google::protobuf::Map<std::string, std::string>& pairs);

// Protobuf refuses a whole message over one bad byte in a string. This puts U+FFFD in its place.
std::string valid_utf8(std::string_view bytes);

// Quoted where a shell would need it.
std::string shell_word(const std::string& text);

// The end of a message about an unknown name: "did you mean 'nbody'?" when one of the known names
// is close, else "choose from: a, b, c".
std::string suggest(std::string_view unknown, const std::vector<std::string>& known);

}  // namespace benchd
