#include <fmt/format.h>
#include <google/protobuf/util/time_util.h>

#include <algorithm>
#include <chrono>
#include <deque>
#include <thread>

#include "benchd/v1/hold.pb.h"
#include "client/output/csv.h"
#include "client/output/labels.h"
#include "client/output/table.h"
#include "client/session/command.h"
#include "client/session/interrupt.h"
#include "client/session/nodes.h"
#include "common/error.h"
#include "common/model/json.h"

namespace benchd::client {
namespace {

// Here and below, an empty node is the server itself.
v1::ListHoldsResponse ask_for_holds(Context& context, const std::string& node) {
  v1::ListHoldsRequest request;
  request.set_node(node);
  return context.client().call<v1::ListHoldsResponse>(request);
}

void print_hold_table(const v1::ListHoldsResponse& listed, Context& context) {
  if (listed.holds().empty()) {
    context.note("No holds: jobs may start");
    return;
  }
  Table table({{"hold"}, {"by"}, {"since"}});
  for (const v1::Hold& hold : listed.holds()) {
    table.add_row(
        {{hold.name(), Style::bold}, {hold.created_by()}, {local_time(hold.created_at())}});
  }
  table.print(context.out());
  context.note(listed.running_job_ids().empty()
                   ? "Drained: no job runs, and none starts until every hold is released"
                   : fmt::format("Draining: {} still running",
                                 count_of(listed.running_job_ids().size(), "job")));
}

ExitStatus print_holds(Context& context, const v1::ListHoldsResponse& listed) {
  switch (context.format()) {
    case Format::json:
      context.out().raw() << to_indented_json(listed);
      break;
    case Format::csv:
      print_csv_row(context.out(), {"name", "created_by", "created_at"});
      for (const v1::Hold& hold : listed.holds()) {
        print_csv_row(context.out(),
                      {hold.name(), hold.created_by(),
                       google::protobuf::util::TimeUtil::ToString(hold.created_at())});
      }
      break;
    case Format::table:
      print_hold_table(listed, context);
      break;
  }
  return ExitStatus::success;
}

ExitStatus print_holds_of_nodes(Context& context, std::vector<v1::FleetNode> nodes) {
  std::deque<v1::ListHoldsResponse> listings;
  std::vector<const google::protobuf::Message*> replies;
  const ExitStatus status = ask_each_node(context, nodes, [&](const v1::FleetNode& node) {
    replies.push_back(&listings.emplace_back(ask_for_holds(context, node.id())));
  });
  if (context.format() == Format::json) {
    context.out().raw() << json_by_node(nodes, replies);
    return status;
  }
  if (context.format() == Format::csv) {
    print_csv_row(context.out(), {"node", "name", "created_by", "created_at"});
  }
  Table table({{"node"}, {"state"}, {"hold"}, {"by"}, {"since"}});
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    const v1::ListHoldsResponse& listed = listings[i];
    if (listed.holds().empty()) {
      table.add_row({{nodes[i].name()}, {"open"}});
    }
    for (const v1::Hold& hold : listed.holds()) {
      table.add_row({{nodes[i].name()},
                     {listed.running_job_ids().empty() ? "drained" : "draining", Style::caution},
                     {hold.name(), Style::bold},
                     {hold.created_by()},
                     {local_time(hold.created_at())}});
      if (context.format() == Format::csv) {
        print_csv_row(context.out(),
                      {nodes[i].name(), hold.name(), hold.created_by(),
                       google::protobuf::util::TimeUtil::ToString(hold.created_at())});
      }
    }
  }
  if (context.format() == Format::table) {
    table.print(context.out());
  }
  return status;
}

using NodeStep = std::function<void(const std::string& node)>;

// Each step is taken on every node before the next is on any. Then the holds are printed.
ExitStatus take_steps(Context& context, const Arguments& arguments,
                      const std::vector<NodeStep>& steps) {
  std::vector<v1::FleetNode> nodes = nodes_to_ask(context, arguments);
  if (nodes.empty()) {
    std::ranges::for_each(steps, [](const NodeStep& step) { step(""); });
    return print_holds(context, ask_for_holds(context, ""));
  }
  ExitStatus status = ExitStatus::success;
  for (const NodeStep& step : steps) {
    status = std::max(
        status, ask_each_node(context, nodes, [&](const v1::FleetNode& node) { step(node.id()); }));
  }
  return std::max(status, print_holds_of_nodes(context, nodes));
}

void await_drained(Context& context, v1::DrainRequest request, std::optional<double> grace_s,
                   std::chrono::steady_clock::time_point began) {
  for (bool announced = false;; std::this_thread::sleep_for(std::chrono::milliseconds(100))) {
    const v1::ListHoldsResponse listed = ask_for_holds(context, request.node());
    if (std::ranges::count(listed.holds(), request.name(), &v1::Hold::name) == 0) {
      fail(ErrorKind::internal, "the hold {} was released meanwhile", request.name());
    }
    if (listed.running_job_ids().empty()) {
      return;
    }
    const std::string running = count_of(listed.running_job_ids().size(), "running job");
    const std::chrono::duration<double> waited = std::chrono::steady_clock::now() - began;
    if (grace_s && waited.count() >= *grace_s && !request.interrupt()) {
      context.note("Interrupting " + running, Style::caution);
      request.set_interrupt(true);
      context.client().call<v1::DrainResponse>(request);
    } else if (!announced) {
      context.note("Waiting for " + running);
    }
    announced = true;
  }
}

ExitStatus run_drain(Context& context, const Arguments& arguments) {
  const std::optional<double> grace_s = arguments.seconds("interrupt-after");
  const bool waits = arguments.is_on("wait") || grace_s.has_value();
  const std::string& name = arguments.operands().front();
  const auto request_for = [&](const std::string& node) {
    v1::DrainRequest request;
    request.set_name(name);
    request.set_node(node);
    return request;
  };
  const std::string nodes =
      arguments.has("node") ? " --node " + shell_word(arguments.values("node").front()) : "";
  const auto began = std::chrono::steady_clock::now();
  const NodeStep place = [&](const std::string& node) {
    context.client().call<v1::DrainResponse>(request_for(node));
  };
  const NodeStep wait = [&](const std::string& node) {
    const ExitOnInterrupt leave("Interrupted; the hold stays. To release it: " +
                                context.command_line("resume " + name + nodes, {}));
    await_drained(context, request_for(node), grace_s, began);
  };
  return take_steps(context, arguments, waits ? std::vector{place, wait} : std::vector{place});
}

ExitStatus run_resume(Context& context, const Arguments& arguments) {
  const NodeStep release = [&](const std::string& node) {
    v1::ResumeRequest request;
    request.set_name(arguments.operands().front());
    request.set_node(node);
    context.client().call<v1::ResumeResponse>(request);
  };
  return take_steps(context, arguments, {release});
}

ExitStatus run_holds(Context& context, const Arguments& arguments) {
  return take_steps(context, arguments, {});
}

}  // namespace

Command drain_command() {
  return {.name = "drain",
          .summary = "Start no job on this node until the hold of this name is released",
          .operands = {"NAME", 1, 1},
          .flags = {{"wait", "", "Return only when the running jobs have ended"},
                    {"interrupt-after", "TIME", "Wait, and end the jobs that still run then"},
                    nodes_flag(),
                    label_flag()},
          .run = run_drain};
}

Command resume_command() {
  return {.name = "resume",
          .summary = "Release one hold; jobs start again when none is left",
          .operands = {"NAME", 1, 1},
          .flags = {nodes_flag(), label_flag()},
          .run = run_resume};
}

Command holds_command() {
  return {.name = "holds",
          .summary = "List the holds that drain this node",
          .flags = {nodes_flag(), label_flag()},
          .run = run_holds};
}

}  // namespace benchd::client
