#pragma once

#include <cstddef>
#include <limits>
#include <string>
#include <vector>

#include "client/session/context.h"

namespace benchd::client {

struct Operands {
  static constexpr std::size_t any_number = std::numeric_limits<std::size_t>::max();

  std::string usage;  // "JOB..."
  std::size_t fewest = 0;
  std::size_t most = 0;
};

struct Command {
  std::string name;
  std::string summary;
  Operands operands;
  std::vector<Flag> flags;
  // It learns more flags from the daemon, so it checks its command line and gives help itself.
  bool learns_flags = false;
  // For the usage line: what may follow the flags.
  std::string after_flags;
  // Values of --format that it knows beside the usual ones, and acts on itself.
  std::vector<std::string> own_formats;
  ExitStatus (*run)(Context& context, const Arguments& arguments) = nullptr;
};

Command submit_command();
Command run_command();
Command slurm_command();
Command drain_command();
Command resume_command();
Command holds_command();
Command watch_command();
Command wait_command();
Command cancel_command();
Command jobs_command();
Command show_command();
Command results_command();
Command compare_command();
Command history_command();
Command plot_command();
Command tag_command();
Command delete_command();
Command deletions_command();
Command export_command();
Command import_command();
Command artifacts_command();
Command roofline_command();
Command predict_command();
Command accept_command();
Command check_command();
Command baseline_command();
Command devices_command();
Command nodes_command();
Command workloads_command();
Command dashboard_command();
Command doctor_command();
Command backup_command();
Command token_command();
Command invite_command();
Command login_command();
Command logout_command();

// Throws Error on an unknown flag, or on too few or too many operands.
void check_usage(const Command& command, const Arguments& arguments);

void print_flags(const std::string& heading, const std::vector<Flag>& flags, Console& console);
void print_help(const Command& command, Console& console);

}  // namespace benchd::client
