#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <map>

#include "benchd/v1/fleet.pb.h"
#include "client/commands/accept/report.h"
#include "client/output/progress.h"
#include "client/session/files.h"
#include "client/session/interrupt.h"
#include "client/session/submission.h"
#include "common/error.h"
#include "common/model/json.h"
#include "common/suites/suite_file.h"
#include "common/verdicts/acceptance.h"

namespace benchd::client {
namespace {

// A daemon of its own serves where there is no other, or where the system's is not open to this
// user.
void choose_daemon(Context& context, const Arguments& arguments) {
  const bool needs_standing = arguments.has("node") || arguments.is_on("last");
  const bool is_named = context.server_flags().address.has_value();
  if (arguments.is_on("local") && (needs_standing || is_named)) {
    fail(ErrorKind::invalid_input, "--local goes with none of --node, --last and --server");
  }
  if (needs_standing || is_named) {
    return;
  }
  try {
    if (!arguments.is_on("local") && has_standing_server(context.server_flags())) {
      context.client().node();
      return;
    }
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::denied || !context.server_address().starts_with("unix:")) {
      throw;
    }
  }
  context.use_transient_daemon();
}

// All but the suite.
v1::SubmitJobsRequest read_acceptance_request(const Arguments& arguments) {
  v1::SubmitJobsRequest request;
  request.set_request_id(new_request_id());
  const std::vector<std::string> nodes = arguments.list("node");
  request.mutable_nodes()->Add(nodes.begin(), nodes.end());
  if (arguments.has("expect")) {
    const std::string expected = fmt::to_string(fmt::join(arguments.values("expect"), ","));
    read_expectations(expected);
    (*request.mutable_spec()->mutable_tags())[expectations_tag] = expected;
  }
  return request;
}

v1::Suite read_acceptance_suite(Context& context, const Arguments& arguments,
                                const std::string& level) {
  context.learn_workloads_of(arguments.list("node"));
  const auto& workloads = context.catalogue().workloads();
  v1::Suite suite = read_suite(std::string(acceptance_prefix) + level, workloads);
  if (const auto file = arguments.text("suite")) {
    v1::Suite more = read_suite(*file, workloads);
    auto& entries = *more.mutable_entries();
    upload_inputs({entries.pointer_begin(), entries.pointer_end()}, context);
    for (v1::JobSpec& entry : entries) {
      entry.set_suite_entry(more.name() + "/" + entry.suite_entry());
      *suite.add_entries() = entry;
    }
  }
  return suite;
}

// One at a time, since a fleet's would not fit into one message.
void fetch_acceptance(Context& context, const std::string& node_id, const std::string& request_id,
                      v1::GetAcceptanceResponse& all) {
  v1::GetAcceptanceRequest request;
  request.add_nodes(node_id);
  request.set_request_id(request_id);
  request.set_with_results(true);
  all.MergeFrom(context.client().call<v1::GetAcceptanceResponse>(request));
}

void add_untested_node(const std::string& name, const std::string& why,
                       v1::GetAcceptanceResponse& all) {
  v1::NodeAcceptance& node = *all.add_nodes();
  node.set_node(name);
  node.set_outcome(v1::OUTCOME_NOT_TESTED);
  node.set_summary(fmt::format("{} was not tested: {}", name, why));
  v1::AcceptanceCheck& check = *node.add_checks();
  check.set_name("everything");
  check.set_outcome(v1::OUTCOME_NOT_TESTED);
  check.set_finding(why);
}

v1::GetAcceptanceResponse fetch_last(Context& context, const v1::SubmitJobsRequest& submission) {
  v1::GetAcceptanceRequest request;
  *request.mutable_nodes() = submission.nodes();
  const auto listed = context.client().call<v1::GetAcceptanceResponse>(request);
  if (listed.nodes().empty()) {
    fail(ErrorKind::not_found, "no acceptance test is stored; 'benchctl accept' runs one");
  }
  v1::GetAcceptanceResponse all;
  for (const v1::NodeAcceptance& node : listed.nodes()) {
    fetch_acceptance(context, node.node_id(), node.request_id(), all);
  }
  const auto fleet = context.client().call<v1::ListNodesResponse>(v1::ListNodesRequest());
  for (const v1::FleetNode& node : fleet.nodes()) {
    const bool is_named = std::ranges::any_of(request.nodes(), [&](const std::string& name) {
      return name == "all" ? !node.local() : name == node.name() || node.id().starts_with(name);
    });
    if (is_named && std::ranges::count(all.nodes(), node.id(), &v1::NodeAcceptance::node_id) == 0) {
      add_untested_node(node.name(), "no test of it is stored", all);
    }
  }
  return all;
}

v1::GetAcceptanceResponse run_test(Context& context, const v1::SubmitJobsRequest& request) {
  const ExitOnInterrupt leave(context.is_transient()
                                  ? "Stopped."
                                  : "Interrupted; the test goes on. For its outcome: " +
                                        context.command_line("accept --last", {}));
  const v1::SubmitJobsResponse reply = context.client().submit_jobs(request);
  for (const std::string& note : reply.notes()) {
    if (note.find("it is only for") == std::string::npos) {
      context.note("Note: " + note, Style::caution);
    }
  }
  std::vector<std::string> ids;
  std::map<std::string, std::string> names_by_id;
  for (const v1::Job& job : reply.jobs()) {
    ids.push_back(job.id());
    names_by_id[job.node_id()] = job.node();
  }
  if (!ids.empty()) {
    ProgressDisplay display(context.err(), {reply.jobs().begin(), reply.jobs().end()},
                            context.catalogue());
    context.client().watch_jobs(ids, [&](const v1::JobEvent& event) { display.update(event); });
  }
  v1::GetAcceptanceResponse all;
  for (const auto& [node_id, name] : names_by_id) {
    const int before = all.nodes_size();
    fetch_acceptance(context, node_id, request.request_id(), all);
    if (all.nodes_size() == before) {
      add_untested_node(name, "none of its jobs gave a result", all);
    }
  }
  for (const v1::NodeFailure& failure : reply.failures()) {
    add_untested_node(failure.node(), failure.error(), all);
  }
  auto& nodes = *all.mutable_nodes();
  std::sort(nodes.pointer_begin(), nodes.pointer_end(),
            [](const auto* one, const auto* other) { return one->node() < other->node(); });
  return all;
}

void print_acceptance(Context& context, const Arguments& arguments,
                      const v1::GetAcceptanceResponse& all) {
  if (arguments.text("format") == "junit") {
    context.out().raw() << acceptance_as_junit(all);
  } else if (context.format() == Format::json) {
    context.out().raw() << to_indented_json(all);
  } else if (context.format() == Format::csv) {
    print_acceptance_as_csv(all, context.out());
  } else {
    print_acceptance_tables(all, context.out());
  }
}

ExitStatus run_accept(Context& context, const Arguments& arguments) {
  const std::string level = arguments.text("level").value_or("quick");
  choose("level", level, {"quick", "standard", "long"});
  v1::SubmitJobsRequest request = read_acceptance_request(arguments);
  if (arguments.is_on("last") &&
      (arguments.has("level") || arguments.has("expect") || arguments.has("suite"))) {
    fail(ErrorKind::invalid_input,
         "--last runs nothing, and takes no --level, --expect or --suite");
  }
  const std::optional<std::filesystem::path> report = arguments.text("report");
  // Before hours of testing.
  if (report && (report->extension() != ".html" ||
                 ::access(absolute(*report).parent_path().c_str(), W_OK) != 0)) {
    fail(ErrorKind::invalid_input, "--report takes a .html file in a folder that you can write to");
  }
  choose_daemon(context, arguments);
  if (!arguments.is_on("last")) {
    *request.mutable_suite() = read_acceptance_suite(context, arguments, level);
  }
  const v1::GetAcceptanceResponse all =
      arguments.is_on("last") ? fetch_last(context, request) : run_test(context, request);
  print_acceptance(context, arguments, all);
  if (report) {
    save_file(*report, /*overwrite=*/true,
              [&](const ChunkSink& write) { write(acceptance_as_html(all)); });
    context.note("Wrote " + report->string());
  }
  const auto any_is = [&](v1::Outcome outcome) {
    return std::ranges::count(all.nodes(), outcome, &v1::NodeAcceptance::outcome) > 0;
  };
  if (any_is(v1::OUTCOME_FAILED)) {
    return ExitStatus::finding;
  }
  return any_is(v1::OUTCOME_NOT_TESTED) ? ExitStatus::job_failed : ExitStatus::success;
}

}  // namespace

Command accept_command() {
  return {
      .name = "accept",
      .summary = "Test a node's hardware, and say what is wrong with it",
      .flags = {{"level", "LEVEL", "quick (a minute; the default), standard (ten) or long (hours)"},
                {"expect", "KEY=VALUE,...",
                 "What it should have: gpus, model, gpu-memory, nvlinks, driver, cpu, cores, "
                 "memory"},
                {"report", "FILE.html", "Write a report. There is also --format junit"},
                {"suite", "FILE", "Run this suite too, and hold the node to its minimums"},
                {"node", "LIST", "On a hub: the nodes to test, or all"},
                {"local", "", "Test this machine, past any daemon, and store nothing"},
                {"last", "", "Run nothing, and show the newest stored test"}},
      .own_formats = {"junit"},
      .run = run_accept};
}

}  // namespace benchd::client
