#pragma once

#include <google/protobuf/map.h>

#include <string>

namespace benchd {

// "succeeded" for "JOB_STATE_SUCCEEDED"; "unknown" for a newer peer's enumerator, which has no
// name.
std::string last_word(const std::string& enumerator);

// "a=1 b=2", in order of name.
std::string join_pairs(const google::protobuf::Map<std::string, std::string>& pairs);

}  // namespace benchd
