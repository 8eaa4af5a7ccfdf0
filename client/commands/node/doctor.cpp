#include "common/doctor/doctor.h"

#include <fmt/core.h>
#include <linux/magic.h>
#include <sys/vfs.h>

#include <algorithm>
#include <deque>

#include "client/connection/user_paths.h"
#include "client/output/csv.h"
#include "client/output/table.h"
#include "client/session/command.h"
#include "client/session/nodes.h"
#include "common/error.h"
#include "common/model/json.h"
#include "common/remote/address.h"
#include "common/wording/text.h"

namespace benchd::client {
namespace {

Span severity_span(v1::Severity severity) {
  if (severity == v1::SEVERITY_OK) {
    return {"ok", Style::good};
  }
  return severity == v1::SEVERITY_PROBLEM ? Span{"problem", Style::bad}
                                          : Span{"note", Style::caution};
}

// Without `node`, there is no column for it.
void print_diagnoses(Context& context, const v1::DiagnoseResponse& response, bool is_first = true,
                     const std::optional<std::string>& node = {}) {
  const auto print_row = [&](const std::string& first, std::vector<std::string> cells) {
    cells.insert(cells.begin(), node ? 1 : 0, first);
    print_csv_row(context.out(), std::move(cells));
  };
  Table table({{}, {}, {.layout = Table::Layout::wrapped}}, node ? 2 : 0);
  switch (context.format()) {
    case Format::json:
      context.out().raw() << to_indented_json(response);
      break;
    case Format::csv:
      if (is_first) {
        print_row("node", {"severity", "topic", "summary", "remedy"});
      }
      for (const v1::Diagnosis& one : response.diagnoses()) {
        print_row(node.value_or(""),
                  {severity_span(one.severity()).text, one.topic(), one.summary(), one.remedy()});
      }
      break;
    case Format::table:
      if (node) {
        context.out().print({{*node, Style::bold}});
      }
      for (const v1::Diagnosis& one : response.diagnoses()) {
        table.add_row({severity_span(one.severity()), {one.topic()}, {one.summary()}});
        if (!one.remedy().empty()) {
          table.add_row({{}, {}, {"Remedy: " + one.remedy(), Style::accent}});
        }
      }
      table.print(context.out());
      break;
  }
}

ExitStatus status_of(const v1::DiagnoseResponse& response) {
  const auto problems =
      std::ranges::count(response.diagnoses(), v1::SEVERITY_PROBLEM, &v1::Diagnosis::severity);
  return problems == 0 ? ExitStatus::success : ExitStatus::finding;
}

ExitStatus examine_nodes(Context& context, std::vector<v1::FleetNode> nodes) {
  std::deque<v1::DiagnoseResponse> responses;
  std::vector<const google::protobuf::Message*> replies;
  ExitStatus found = ExitStatus::success;
  const ExitStatus asked = ask_each_node(context, nodes, [&](const v1::FleetNode& node) {
    v1::DiagnoseRequest request;
    request.set_node(node.id());
    replies.push_back(
        &responses.emplace_back(context.client().call<v1::DiagnoseResponse>(request)));
    found = std::max(found, status_of(responses.back()));
    if (context.format() != Format::json) {
      print_diagnoses(context, responses.back(), responses.size() == 1, node.name());
    }
  });
  if (context.format() == Format::json) {
    context.out().raw() << json_by_node(nodes, replies);
  }
  return asked == ExitStatus::success ? found : asked;
}

// All that can be seen without the daemon. Only its usual directories are known.
void examine_in_daemons_place(const std::string& address, doctor::Report& report) {
  const doctor::Host host = doctor::this_host();
  doctor::examine_host(host, report);
  doctor::examine_load(host, report);
  std::filesystem::path state;
  if (address == "unix:" + SystemInstallation().socket.native()) {
    state = "/var/lib/benchd";
  } else if (!address.starts_with("unix:")) {
    try {
      state = user_state_directory();
    } catch (const Error& error) {
      report.problem("state", valid_utf8(error.what()), "Set XDG_STATE_HOME to a local directory");
    }
  }
  if (struct statfs system{}; ::statfs(state.c_str(), &system) == 0) {
    doctor::examine_state_directory(state, system.f_type == NFS_SUPER_MAGIC, report);
  }
}

std::string remedy_for_no_answer(const Error& error, bool is_local) {
  if (error.kind() == ErrorKind::denied) {
    return is_local ? "Join the socket's group, and log in again"
                    : "Ask an admin for a new 'benchctl invite', and use 'benchctl login'";
  }
  return fmt::format("See 'systemctl status benchd' and 'journalctl -u benchd'{}",
                     is_local ? ", or the log of a daemon that you started" : " on that host");
}

ExitStatus run_doctor(Context& context, const Arguments& arguments) {
  if (arguments.has("node")) {
    return examine_nodes(context, nodes_to_ask(context, arguments));
  }
  Client& client = context.client();
  const std::string& address = context.server_address();
  const bool is_local = address.starts_with("unix:") || !remote::split_address(address);
  doctor::Report report;
  bool answered = true;
  try {
    report.response = client.call<v1::DiagnoseResponse>(v1::DiagnoseRequest());
  } catch (const Error& error) {
    answered = false;
    report.problem("daemon", valid_utf8(error.what()), remedy_for_no_answer(error, is_local));
    if (is_local) {
      examine_in_daemons_place(address, report);
    }
  }
  // From here, since the daemon's user can see the processes of no other.
  if (is_local) {
    doctor::examine_gpu_users(doctor::this_host(), report);
  }
  print_diagnoses(context, report.response);
  return answered ? status_of(report.response) : ExitStatus::no_access;
}

}  // namespace

Command doctor_command() {
  return {.name = "doctor",
          .summary = "Explain what spoils results or hides a device, with the remedies",
          .flags = {nodes_flag(), label_flag()},
          .run = run_doctor};
}

}  // namespace benchd::client
