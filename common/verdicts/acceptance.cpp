#include "common/verdicts/acceptance.h"

#include <algorithm>
#include <cmath>
#include <sstream>

#include "common/error.h"
#include "common/text/units.h"
#include "common/text/words.h"

namespace benchd {

bool is_acceptance_suite(std::string_view suite) {
  return std::ranges::count(acceptance_suites, suite) > 0;
}

std::vector<Expectation> read_expectations(const std::string& list) {
  const std::vector<std::string> keys{"gpus",   "model", "gpu-memory", "nvlinks",
                                      "driver", "cpu",   "cores",      "memory"};
  std::vector<Expectation> expectations;
  std::istringstream items(list);
  for (std::string item; std::getline(items, item, ',');) {
    const std::size_t sign = item.find('=');
    if (sign == std::string::npos || sign + 1 == item.size()) {
      fail(ErrorKind::invalid_input, "--expect takes KEY=VALUE, such as gpus=4, not '{:.80}'",
           item);
    }
    Expectation& one =
        expectations.emplace_back(Expectation{item.substr(0, sign), item.substr(sign + 1)});
    if (std::ranges::count(keys, one.key) == 0) {
      fail(ErrorKind::invalid_input, "--expect has no key '{:.80}'; {}", one.key,
           suggest(one.key, keys));
    }
    const bool is_size = one.key.ends_with("memory");
    const bool is_count = one.key == "gpus" || one.key == "nvlinks" || one.key == "cores";
    std::istringstream choices(is_size || is_count ? one.text : "");
    for (std::string choice; std::getline(choices, choice, '/');) {
      const double number = (is_size ? parse_bytes(choice) : parse_number(choice)).value_or(-1);
      if (number < 0 || (is_count && number != std::floor(number))) {
        fail(ErrorKind::invalid_input, "--expect {} takes {}, not '{:.80}'", one.key,
             is_size ? "a size, such as 80GB" : "a whole number", one.text);
      }
      one.numbers.push_back(number);
    }
  }
  return expectations;
}

}  // namespace benchd
