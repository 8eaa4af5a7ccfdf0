#include "client/commands/run/run.h"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "benchd/v1/import.pb.h"
#include "client/commands/run/result_file.h"
#include "client/connection/logins.h"
#include "client/output/labels.h"
#include "client/session/command.h"
#include "client/session/files.h"
#include "client/session/follow.h"
#include "client/session/interrupt.h"
#include "client/session/queries.h"
#include "client/session/submission.h"
#include "common/error.h"
#include "common/os/process.h"

namespace benchd::client {
namespace {

Listing<v1::Result> all_results_of_run(Context& context) {
  v1::QueryResultsRequest request;
  request.set_oldest_first(true);
  request.set_include_samples(true);
  return list_results(context.client(), request, 0);
}

// What --save kept would go with the daemon. False if some of it will.
bool rescue_artifacts(Context& context, const v1::Result& result,
                      const std::filesystem::path& folder) {
  try {
    for (const v1::Artifact& artifact : result.artifacts()) {
      const std::filesystem::path path =
          path_inside(folder / short_id(result.id()), artifact.name()).lexically_normal();
      save_file(path, /*overwrite=*/false, [&](const ChunkSink& sink) {
        context.client().read_artifact(result.id(), artifact.name(), sink);
      });
      context.note("Saved " + path.string());
    }
    return true;
  } catch (const Error& error) {
    context.note(error.what(), Style::bad);
    return false;
  }
}

bool push_results(Context& context, const Server& target) {
  try {
    Client hub(target, [&](const std::string& message) { context.note(message); });
    // A hub takes an admin's word for who pushed, so that a whole export can be restored.
    const auto known_as = hub.call<v1::GetNodeResponse>(v1::GetNodeRequest());
    const std::string& caller = known_as.caller();
    bool is_unofficial = false;
    const auto reply = hub.import_results([&](const Client::ImportSink& send) {
      all_results_of_run(context).for_each([&](const v1::Result& result) {
        v1::ImportResultsRequest part;
        *part.add_results() = result;
        part.mutable_results(0)->set_pushed_by(caller);
        // The daemon that measured could not know that an admin of the hub had submitted it.
        if (known_as.role() == v1::ROLE_ADMIN) {
          part.mutable_results(0)->clear_unofficial();
        }
        is_unofficial = is_unofficial || part.results(0).unofficial();
        send(part);
      });
      v1::ImportResultsRequest end;
      end.set_last(true);
      end.set_just_measured(true);
      send(end);
    });
    context.note(fmt::format("Pushed {} to {} as {}", count_of(reply.added(), "result"),
                             target.address, caller));
    if (is_unofficial) {
      context.note(
          "Note: this suite is unofficial, so only 'benchctl check --suite NAME' judges it",
          Style::caution);
    }
    return true;
  } catch (const Error& error) {
    context.note(fmt::format("The push failed: {}", error.what()), Style::bad);
    return false;
  }
}

std::string import_command_for(const Context& context, const ResultFile& file) {
  return context.command_line("import " + shell_word(file.path()), {});
}

ExitStatus deliver_results(Context& context, const std::optional<Server>& hub, bool keeps_file,
                           ResultFile& file) {
  const bool pushed = hub && push_results(context, *hub);
  if (pushed && !keeps_file) {
    file.discard();
    return ExitStatus::success;
  }
  if (!file.trouble().empty()) {
    context.note("Not every result was kept: " + file.trouble(), Style::bad);
  }
  if (file.count() > 0) {
    context.note(
        fmt::format("Kept {} in {}{}", count_of(file.count(), "result"), file.path().string(),
                    pushed ? "" : "\n  To store:  " + import_command_for(context, file)),
        hub && !pushed ? Style::caution : Style::faint);
  }
  if (hub && !pushed) {
    return ExitStatus::no_access;
  }
  return file.trouble().empty() ? ExitStatus::success : ExitStatus::job_failed;
}

ExitStatus measure_once(Context& context, const Submission& submission,
                        const std::filesystem::path& folder, std::optional<ResultFile>& file) {
  v1::SubmitJobsResponse reply = context.client().submit_jobs(submission.request);
  if (submission.arguments.is_on("one-of-many")) {
    reply.clear_unmet_entries();
  }
  const ExitStatus remarked = report_remarks(context, reply);
  bool lost_a_file = false;
  const ResultWitness keep = [&](const v1::Result& result) {
    if (file) {
      file->add(result);
    }
    lost_a_file = !rescue_artifacts(context, result, folder) || lost_a_file;
  };
  try {
    const ExitStatus ran = follow_jobs(
        context,
        {.jobs = {reply.jobs().begin(), reply.jobs().end()}, .relative_to = submission.relative_to},
        WhileRunning::show_progress, keep);
    return lost_a_file ? ExitStatus::job_failed : graver(ran, remarked);
  } catch (const Error&) {
    if (file && file->count() > 0) {
      context.note("To store the results so far: " + import_command_for(context, *file),
                   Style::caution);
    }
    throw;
  }
}

ExitStatus run_run(Context& context, const Arguments& first_reading) {
  const std::optional<Server> hub = read_push_target(context, first_reading);
  const std::filesystem::path definition = named_definition(first_reading);
  context.use_transient_daemon({.node_name = first_reading.text("node-name").value_or(""),
                                .worker_dirs = first_reading.values("worker-dir"),
                                .definition = definition});
  const Command command = run_command();
  const auto submission = read_submission(
      context, command, naming_workload(context, command, first_reading, definition));
  if (!submission) {
    return ExitStatus::success;
  }
  const std::optional<std::string> output = submission->arguments.text("output");
  const std::filesystem::path folder = output.value_or(".");
  std::optional<ResultFile> file;
  std::string last_words = "Stopped.";
  if (hub || output) {
    file.emplace(folder, context.client().node().name());
    last_words += " To store any results so far: " + import_command_for(context, *file);
  }
  const ExitOnInterrupt by_user(last_words);
  const ExitOnInterrupt by_slurm(last_words, SIGTERM);

  const ExitStatus ran = measure_once(context, *submission, folder, file);
  ExitStatus delivered = ExitStatus::success;
  if (file) {
    delivered = deliver_results(context, hub, output.has_value(), *file);
  } else {
    context.note("The results are not stored; --output DIR or --push would keep them");
  }
  return graver(ran, delivered);
}

}  // namespace

std::filesystem::path named_definition(const Arguments& arguments) {
  // Until the workload is known, so is no --suite, and its value passes for an operand.
  const bool has_suite = std::ranges::any_of(arguments.words(), [](const std::string& word) {
    return word == "--suite" || word.starts_with("--suite=");
  });
  if (has_suite || arguments.operands().empty() ||
      !arguments.operands().front().ends_with(".toml")) {
    return {};
  }
  const std::string& path = arguments.operands().front();
  std::ifstream file(path);
  if (!file) {
    fail(ErrorKind::invalid_input, "cannot read {:.200}: {}", path, std::strerror(errno));
  }
  for (std::string line; std::getline(file, line);) {
    std::erase(line, ' ');
    if (line.starts_with("[[entry]]") || line.starts_with("entry=")) {
      return {};
    }
  }
  return path;
}

Arguments naming_workload(Context& context, const Command& command, const Arguments& arguments,
                          const std::filesystem::path& definition) {
  if (definition.empty()) {
    return arguments;
  }
  const std::string name = definition.stem();
  const auto& variants = context.catalogue().find(name).variants();
  if (variants.size() != 1 || variants[0].name() != "command") {
    fail(ErrorKind::invalid_input,
         "rename {:.200}: a workload's name is up to 64 lower-case letters, digits, '-', '_' and "
         "'.', and is not that of a built-in one",
         definition.string());
  }
  std::vector<std::string> words = arguments.words();
  *std::ranges::find(words, definition.native()) = name;
  return Arguments(words, global_flags()).with_flags(command.flags);
}

std::vector<Flag> run_flags() {
  std::vector<Flag> flags = submission_flags();
  flags.insert(
      flags.end(),
      {{"push", "",
        "Send the results to the hub that --server, $BENCHD_SERVER or your login names"},
       {"worker-dir", "DIR", "Look for workers here, not beside benchd; may be repeated"}});
  return flags;
}

std::optional<Server> read_push_target(const Context& context, const Arguments& arguments) {
  if (arguments.text("output") == "" || arguments.text("output") == "-") {
    fail(ErrorKind::invalid_input, "--output takes a directory; --format json prints the results");
  }
  const ServerFlags& flags = context.server_flags();
  if (!arguments.is_on("push")) {
    if (flags.address || flags.token_file || flags.ca_file) {
      fail(ErrorKind::invalid_input,
           "this measures without a server; add --push to send the results to that one, or use "
           "'submit' to measure there");
    }
    return std::nullopt;
  }
  if (!flags.address && environment_text("BENCHD_SERVER").empty() &&
      read_logins().logins().empty()) {
    fail(ErrorKind::invalid_input,
         "--push needs a hub: name it with --server or BENCHD_SERVER, or use 'benchctl login'");
  }
  return server_with_credentials(flags, [](const std::string& /*message*/) {});
}

Command run_command() {
  Command command{.name = "run",
                  .summary = "Measure once, here, with no standing daemon",
                  .operands = {"WORKLOAD|FILE.toml|--suite NAME", 1, 1},
                  .flags = run_flags(),
                  .learns_flags = true,
                  .run = run_run};
  command.flags.insert(
      command.flags.end(),
      {{"output", "DIR", "Keep the results in a new file here, for 'import', and any saved files"},
       {"one-of-many", "",
        "Other nodes run the suite too, so an entry with a minimum may be theirs"},
       {"node-name", "NAME",
        "Decides the node's id (default: $SLURMD_NODENAME, else the host's)"}});
  return command;
}

}  // namespace benchd::client
