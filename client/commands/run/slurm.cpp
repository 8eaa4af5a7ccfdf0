#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <deque>
#include <filesystem>
#include <fstream>
#include <random>
#include <set>

#include "benchd/v1/import.pb.h"
#include "client/commands/run/batch_job.h"
#include "client/commands/run/job_folder.h"
#include "client/commands/run/run.h"
#include "client/output/csv.h"
#include "client/output/labels.h"
#include "client/session/command.h"
#include "client/session/follow.h"
#include "client/session/interrupt.h"
#include "client/session/queries.h"
#include "client/session/send_files.h"
#include "client/session/submission.h"
#include "common/error.h"

namespace benchd::client {
namespace {

void check_variants_exist(const v1::JobSpec& spec, const Catalogue& catalogue) {
  for (const std::string& variant : spec.variants()) {
    if (variant != "all" && !spec.workload().empty()) {
      choose("variant", variant, variant_names(catalogue.find(spec.workload())));
    }
  }
}

// The same command line for `run`. One request id for all nodes ties their results together.
std::vector<std::string> run_on_each_node(std::vector<std::string> words,
                                          const Submission& submission, const std::string& folder) {
  const Arguments& arguments = submission.arguments;
  if (!submission.request.nodes().empty() || !submission.request.node_labels().empty()) {
    fail(ErrorKind::invalid_input, "Slurm chooses the nodes: name them after '--', with -w");
  }
  for (const auto& [hash, name] : submission.request.spec().input_names()) {
    if (name == "stdin") {
      fail(ErrorKind::invalid_input, "the nodes cannot read standard input; name a file they see");
    }
  }
  *std::ranges::find(words, "slurm") = "run";
  std::erase_if(words, [](const std::string& word) {
    return word == "--detach" || word.starts_with("--detach=");
  });
  words.insert(words.begin(), std::filesystem::read_symlink("/proc/self/exe"));
  words.push_back("--output=" + folder);
  words.emplace_back("--one-of-many");
  if (!arguments.has("request-id")) {
    words.push_back("--request-id=" + submission.request.request_id());
  }
  return words;
}

void print_detached_job(Context& context, const BatchJob& job) {
  switch (context.format()) {
    case Format::json:
      context.out().raw() << fmt::format("{{\"slurm_job_id\": \"{}\"}}\n", job.id);
      break;
    case Format::csv:
      print_csv_row(context.out(), {"slurm_job_id"});
      print_csv_row(context.out(), {job.id});
      break;
    case Format::table:
      context.out().print({{job.id}});
      break;
  }
}

std::string how_to_carry_on(const Context& context, const BatchJob& job, const JobFolder& folder,
                            const std::string& request_id) {
  return fmt::format(
      "Slurm job {} goes on.\n  Afterwards:  {}/*.jsonl && {}\n  Cancel:      scancel {}{}", job.id,
      context.command_line("import " + shell_word(folder.path()), {}),
      context.command_line("compare --request " + shell_word(request_id), {}),
      job.cluster.empty() ? "" : "-M " + shell_word(job.cluster) + " ", job.id);
}

// The last lines, which is where a cause stands.
void quote_end_of_log(Context& context, const std::filesystem::path& log) {
  constexpr std::size_t most_lines = 4;
  std::deque<std::string> lines;
  std::ifstream file(log);
  for (std::string line; std::getline(file, line);) {
    lines.push_back(line);
    if (lines.size() > most_lines) {
      lines.pop_front();
    }
  }
  for (const std::string& line : lines) {
    context.note("  " + line);
  }
}

// False if the node has no invalid or failed result.
bool quote_bad_results(Context& context, const std::string& node) {
  constexpr std::uint64_t most_of_each = 3;
  bool any = false;
  for (const v1::ResultStatus status : {v1::RESULT_STATUS_INVALID, v1::RESULT_STATUS_FAILED}) {
    v1::QueryResultsRequest request;
    request.mutable_filter()->set_status(status);
    std::uint64_t count = 0;
    list_results(context.client(), request, 0).for_each([&](const v1::Result& result) {
      if (result.node() == node && ++count <= most_of_each) {
        context.note(fmt::format("  {} on {}, {}: {}", result.workload(), result.device().name(),
                                 word_for(status), result.error()));
        any = true;
      }
    });
  }
  return any;
}

// A failed measurement outweighs a failed push or a refusal.
ExitStatus report_slurm_nodes(Context& context, const JobFolder& folder) {
  const std::vector<JobFolder::NodeOutcome> outcomes = folder.outcomes();
  if (outcomes.empty()) {
    context.note(fmt::format("No node wrote to {}. If the job ran, give --output a directory that "
                             "the nodes share with this host",
                             folder.path().string()),
                 Style::bad);
    quote_end_of_log(context, folder.slurm_log());
    return ExitStatus::job_failed;
  }
  std::vector<ExitStatus> failures;
  for (const auto& [node, status, log] : outcomes) {
    if (status == 0) {
      continue;
    }
    const std::filesystem::path told = exists(log) ? log : folder.slurm_log();
    context.note(fmt::format("{} {}; see {}", node,
                             status ? fmt::format("exited with {}", *status) : "did not finish",
                             told.string()),
                 Style::bad);
    if (!quote_bad_results(context, node)) {
      quote_end_of_log(context, told);
    }
    const int code = status.value_or(1);
    failures.push_back(code >= 2 && code <= 4 ? static_cast<ExitStatus>(code)
                                              : ExitStatus::job_failed);
  }
  context.note(fmt::format("{} of {} succeeded; results and logs are in {}",
                           outcomes.size() - failures.size(), count_of(outcomes.size(), "node"),
                           folder.path().string()));
  return failures.empty() ? ExitStatus::success : std::ranges::min(failures);
}

// No one node can tell that an entry ran nowhere.
ExitStatus report_unmet_entries(Context& context, const v1::Suite& suite) {
  std::set<std::string> ran;
  list_results(context.client(), {}, 0).for_each([&](const v1::Result& result) {
    ran.insert(result.suite_entry());
  });
  ExitStatus status = ExitStatus::success;
  for (const v1::JobSpec& entry : suite.entries()) {
    if (!entry.minimums().empty() && !ran.contains(entry.suite_entry())) {
      report_unmet_entry(context, entry.suite_entry());
      status = ExitStatus::job_failed;
    }
  }
  return status;
}

// One file at a time, since a node that died may have left half a line.
void import_slurm_results(Context& context, const JobFolder& folder) {
  for (const std::string& path : folder.result_files()) {
    try {
      context.client().import_results(
          [&](const Client::ImportSink& send) { send_files({path}, {}, send); });
    } catch (const Error& error) {
      context.note(fmt::format("Left out of the comparison: {}", error.what()), Style::bad);
    }
  }
}

ExitStatus run_slurm(Context& context, const Arguments& first_reading) {
  const Command command = slurm_command();
  const std::vector<std::string>& words = first_reading.words();
  const auto divider = std::ranges::find(words, "--");
  const std::vector<std::string> options(divider + (divider == words.end() ? 0 : 1), words.end());
  const Arguments own =
      Arguments({words.begin(), divider}, global_flags()).with_flags(command.flags);

  // What can be checked without the nodes is, before the job has waited for them.
  read_push_target(context, own);
  const TransientDaemon::Options daemon{.worker_dirs = own.values("worker-dir"),
                                        .definition = named_definition(own)};
  context.use_transient_daemon(daemon);
  const auto submission =
      read_submission(context, command, naming_workload(context, command, own, daemon.definition));
  if (!submission) {
    return ExitStatus::success;
  }
  check_variants_exist(submission->request.spec(), context.catalogue());
  const bool detach = submission->arguments.is_on("detach");
  const std::string path = submission->arguments.text("output").value_or(
      fmt::format("benchd-slurm-{:08x}", std::random_device()()));
  const JobFolder folder(path, run_on_each_node(own.words(), *submission, path));
  // None runs during the wait.
  context.use_transient_daemon(daemon);

  const Notify notify = [&](const std::string& message) { context.note(message); };
  BatchJob job;
  try {
    job = submit_batch_job(folder.sbatch_words(options), notify);
  } catch (const Error&) {
    folder.discard();
    throw;
  }
  const std::string advice =
      how_to_carry_on(context, job, folder, submission->request.request_id());
  if (detach) {
    print_detached_job(context, job);
    context.note(advice);
    return ExitStatus::success;
  }
  const ExitOnInterrupt leave("Detached; " + advice);
  const std::string state = await_batch_job(job, notify);
  context.note(fmt::format("Slurm job {} has ended{}", job.id,
                           state.empty() ? "" : ": " + boost::to_lower_copy(state)));
  import_slurm_results(context, folder);
  const ExitStatus of_nodes = report_slurm_nodes(context, folder);
  const ExitStatus status =
      graver(of_nodes, report_unmet_entries(context, submission->request.suite()));
  const Command compare = compare_command();
  compare.run(context,
              Arguments({"compare", "--limit", "0"}, global_flags()).with_flags(compare.flags));
  return status;
}

}  // namespace

Command slurm_command() {
  Command command{.name = "slurm",
                  .summary = "Do 'run' on each node of a new Slurm job, and compare the nodes",
                  .operands = {"WORKLOAD|FILE.toml|--suite NAME", 1, 1},
                  .flags = run_flags(),
                  .learns_flags = true,
                  .after_flags = "-- SBATCH_OPTION...",
                  .run = run_slurm};
  command.flags.insert(
      command.flags.end(),
      {{"output", "DIR", "A new directory that the nodes share, for results and logs"},
       {"detach", "", "Print the id of Slurm's job and return at once"}});
  return command;
}

}  // namespace benchd::client
