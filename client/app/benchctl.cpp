#include "client/app/benchctl.h"

#include "client/output/table.h"
#include "client/session/command.h"
#include "client/session/nodes.h"
#include "common/error.h"
#include "common/text/words.h"
#include "common/version.h"

namespace benchd::client {
namespace {

struct CommandGroup {
  // Shell completion and the manual page find the commands under headings that start so.
  std::string heading;
  std::vector<Command> commands;
};

std::vector<CommandGroup> command_groups() {
  return {
      {"Commands to measure",
       {devices_command(), workloads_command(), submit_command(), jobs_command(), watch_command(),
        wait_command(), cancel_command()}},
      {"Commands to read results",
       {results_command(), show_command(), compare_command(), history_command(), plot_command(),
        roofline_command(), predict_command(), dashboard_command(), artifacts_command(),
        export_command(), import_command()}},
      {"Commands to mend the record", {tag_command(), delete_command(), deletions_command()}},
      {"Commands to look after a node",
       {doctor_command(), accept_command(), check_command(), baseline_command(), drain_command(),
        resume_command(), holds_command(), backup_command()}},
      {"Commands to join nodes and people",
       {invite_command(), nodes_command(), login_command(), logout_command(), token_command()}},
      {"Commands that need no daemon", {run_command(), slurm_command()}},
  };
}

Command find_command(const std::string& name) {
  std::vector<std::string> names;
  for (CommandGroup& group : command_groups()) {
    for (Command& command : group.commands) {
      if (command.name == name) {
        return std::move(command);
      }
      names.push_back(command.name);
    }
  }
  fail(ErrorKind::invalid_input, "unknown command '{:.80}'; {}", name, suggest(name, names));
}

void print_overview(Console& console) {
  console.print({{"Usage: ", Style::bold}, {"benchctl COMMAND [FLAGS]"}});
  console.print({});
  console.print({{"Runs benchmarks through benchd, and reads their results."}});
  console.print({{"To begin: benchctl submit nbody"}});
  for (const CommandGroup& group : command_groups()) {
    console.print({});
    console.print({{group.heading, Style::bold}});
    Table table = definition_table();
    for (const Command& command : group.commands) {
      table.add_row({{command.name, Style::accent}, {command.summary}});
    }
    table.print(console);
  }
  print_flags("Global flags", global_flags(), console);
  console.print({});
  console.print({{"'benchctl COMMAND --help' tells more. Any unique start of an id will do."}});
}

ExitStatus dispatch(const std::vector<std::string>& words, Console& out, Console& err) {
  const Arguments global(words, global_flags());
  if (global.has("version")) {
    out.print({{fmt::format("benchctl {}", version())}});
    return ExitStatus::success;
  }
  const std::optional<std::string>& name = global.command();
  if (!name) {
    global.reject_unknown_flags();
    print_overview(global.has("help") ? out : err);
    return global.has("help") ? ExitStatus::success : ExitStatus::bad_usage;
  }
  if (*name == "help") {
    std::vector<std::string> asked = words;
    asked.erase(std::ranges::find(asked, *name));
    asked.insert(asked.begin(), "--help");
    return dispatch(asked, out, err);
  }

  const Command command = find_command(*name);
  const Arguments arguments = global.with_flags(command.flags);
  if (!command.learns_flags) {
    if (arguments.has("help")) {
      print_help(command, out);
      return ExitStatus::success;
    }
    check_usage(command, arguments);
  }
  Context context(arguments, out, err, command.own_formats);
  return command.run(context,
                     command.learns_flags ? arguments : with_nodes_chosen(context, arguments));
}

ExitStatus exit_status_for(ErrorKind kind) {
  switch (kind) {
    case ErrorKind::invalid_input:
    case ErrorKind::not_found:
    case ErrorKind::unsupported:
    case ErrorKind::over_limit:
      return ExitStatus::bad_usage;
    case ErrorKind::denied:
    case ErrorKind::unavailable:
      return ExitStatus::no_access;
    case ErrorKind::internal:
      break;
  }
  return ExitStatus::job_failed;
}

}  // namespace

ExitStatus run_benchctl(const std::vector<std::string>& words, Console& out, Console& err) {
  try {
    const ExitStatus status = dispatch(words, out, err);
    if (!out.raw().flush()) {
      fail(ErrorKind::internal, "cannot write the output; is its disk full?");
    }
    return status;
  } catch (const std::exception& failure) {
    out.raw().flush();
    err.print_text(fmt::format("benchctl: {}", failure.what()), Style::bad);
    const auto* error = dynamic_cast<const Error*>(&failure);
    return exit_status_for(error == nullptr ? ErrorKind::internal : error->kind());
  }
}

}  // namespace benchd::client
