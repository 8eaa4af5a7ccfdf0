#include "client/session/command.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "client/output/table.h"
#include "common/error.h"

namespace benchd::client {
namespace {

std::string usage_line(const Command& command) {
  const std::string& operands = command.operands.usage;
  return fmt::format("benchctl {}{}{} [FLAGS]{}", command.name, operands.empty() ? "" : " ",
                     operands, command.after_flags.empty() ? "" : " [" + command.after_flags + "]");
}

}  // namespace

void check_usage(const Command& command, const Arguments& arguments) {
  arguments.reject_unknown_flags();
  const std::vector<std::string>& operands = arguments.operands();
  if (operands.size() < command.operands.fewest) {
    fail(ErrorKind::invalid_input, "an argument is missing; usage: {}", usage_line(command));
  }
  if (operands.size() > command.operands.most) {
    fail(ErrorKind::invalid_input, "unexpected '{:.80}'; usage: {}",
         operands[command.operands.most], usage_line(command));
  }
}

void print_flags(const std::string& heading, const std::vector<Flag>& flags, Console& console) {
  if (flags.empty()) {
    return;
  }
  console.print({});
  console.print({{heading, Style::bold}});
  Table table = definition_table();
  for (const Flag& flag : flags) {
    const std::string value = flag.value_name.empty() ? "" : " " + flag.value_name;
    table.add_row({{"--" + flag.name + value, Style::accent}, {flag.description}});
  }
  table.print(console);
}

void print_help(const Command& command, Console& console) {
  console.print({{"Usage: ", Style::bold}, {usage_line(command)}});
  console.print({});
  console.print({{command.summary + (command.summary.ends_with('?') ? "" : ".")}});
  print_flags("Flags", command.flags, console);
  std::vector<Flag> global = global_flags();
  if (const std::vector<std::string>& own = command.own_formats; !own.empty()) {
    std::ranges::find(global, "format", &Flag::name)->description =
        fmt::format("table, json, csv, {}", fmt::join(own, ", "));
  }
  print_flags("Global flags", global, console);
}

}  // namespace benchd::client
