// A file in workloads.d, and what its command printed, which follows after a NUL.

#include "kernels/workers/command/definition.h"

#include <algorithm>
#include <cmath>

#include "kernels/workers/command/arguments.h"
#include "kernels/workers/command/reading.h"
#include "tests/fuzz/target.h"

namespace benchd::fuzz {

void try_input(std::string_view input) {
  const std::string_view text = input.substr(0, input.find('\0'));
  const std::string output(input.substr(std::min(input.size(), text.size() + 1)));
  may_refuse([&] {
    const command::Definition definition = command::read_definition(text, "/etc/input.toml");
    require(!definition.command.empty() && !definition.metrics.empty());
    for (const std::string& argument : definition.command) {
      command::fill_placeholders(argument,
                                 [](const std::string& name, const std::string&) { return name; });
    }
    const command::Reading reading = command::read_output(
        definition, {.printed = output, .google_benchmark_json = output, .wall_s = 1});
    for (const auto& [name, value] : reading.metrics) {
      require(is_utf8(name) && std::isfinite(value));
    }
  });
}

}  // namespace benchd::fuzz
