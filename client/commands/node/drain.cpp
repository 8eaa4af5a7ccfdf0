#include <fmt/format.h>
#include <google/protobuf/util/time_util.h>

#include <algorithm>
#include <chrono>
#include <thread>

#include "benchd/v1/hold.pb.h"
#include "client/output/csv.h"
#include "client/output/labels.h"
#include "client/output/table.h"
#include "client/session/command.h"
#include "client/session/interrupt.h"
#include "common/error.h"
#include "common/model/json.h"

namespace benchd::client {
namespace {

v1::ListHoldsResponse ask_for_holds(Context& context) {
  return context.client().call<v1::ListHoldsResponse>(v1::ListHoldsRequest());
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

v1::ListHoldsResponse await_drained(Context& context, v1::DrainRequest request,
                                    std::optional<double> grace_s) {
  const ExitOnInterrupt leave("Interrupted; the hold stays. To release it: " +
                              context.command_line("resume " + request.name(), {}));
  const auto began = std::chrono::steady_clock::now();
  for (bool announced = false;; std::this_thread::sleep_for(std::chrono::milliseconds(100))) {
    v1::ListHoldsResponse listed = ask_for_holds(context);
    if (std::ranges::count(listed.holds(), request.name(), &v1::Hold::name) == 0) {
      fail(ErrorKind::internal, "the hold {} was released meanwhile", request.name());
    }
    if (listed.running_job_ids().empty()) {
      return listed;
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
  v1::DrainRequest request;
  request.set_name(arguments.operands().front());
  context.client().call<v1::DrainResponse>(request);
  return print_holds(context,
                     waits ? await_drained(context, request, grace_s) : ask_for_holds(context));
}

ExitStatus run_resume(Context& context, const Arguments& arguments) {
  v1::ResumeRequest request;
  request.set_name(arguments.operands().front());
  context.client().call<v1::ResumeResponse>(request);
  return print_holds(context, ask_for_holds(context));
}

ExitStatus run_holds(Context& context, const Arguments& /*arguments*/) {
  return print_holds(context, ask_for_holds(context));
}

}  // namespace

Command drain_command() {
  return {.name = "drain",
          .summary = "Start no job on this node until the hold of this name is released",
          .operands = {"NAME", 1, 1},
          .flags = {{"wait", "", "Return only when the running jobs have ended"},
                    {"interrupt-after", "TIME", "Wait, and end the jobs that still run then"}},
          .run = run_drain};
}

Command resume_command() {
  return {.name = "resume",
          .summary = "Release one hold; jobs start again when none is left",
          .operands = {"NAME", 1, 1},
          .run = run_resume};
}

Command holds_command() {
  return {.name = "holds", .summary = "List the holds that drain this node", .run = run_holds};
}

}  // namespace benchd::client
