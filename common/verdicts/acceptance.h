#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

// What marks a submission as a node's acceptance test.
namespace benchd {

inline constexpr std::array<std::string_view, 3> acceptance_suites{
    "accept-quick", "accept-standard", "accept-long"};
inline constexpr std::string_view acceptance_prefix = "accept-";
// The tag of its jobs that says what the node should have.
inline constexpr const char* expectations_tag = "expect";

bool is_acceptance_suite(std::string_view suite);

struct Expectation {
  std::string key;
  std::string text;
  // Of a key that takes a count or a size: any one of these.
  std::vector<double> numbers;
};

// From "gpus=4,model=H100". Throws invalid_input.
std::vector<Expectation> read_expectations(const std::string& list);

}  // namespace benchd
