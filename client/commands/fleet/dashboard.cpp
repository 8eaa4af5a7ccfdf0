#include <fmt/core.h>
#include <google/protobuf/util/time_util.h>

#include <cstdlib>
#include <sstream>

#include "benchd/v1/dashboard.pb.h"
#include "client/output/csv.h"
#include "client/output/labels.h"
#include "client/session/command.h"
#include "common/model/json.h"
#include "common/remote/address.h"

namespace benchd::client {
namespace {

// This host as its user logged in to it; empty without ssh.
std::string ssh_host() {
  const char* connection = std::getenv("SSH_CONNECTION");
  std::string host;
  std::string skipped;
  std::istringstream(connection == nullptr ? "" : connection) >> skipped >> skipped >> host;
  return host;
}

// `host` is the daemon's, or empty if it is reached by its socket.
void explain_link(Context& context, const v1::CreateDashboardLinkResponse& link,
                  const std::string& host) {
  if (link.has_expires_at()) {
    context.note(fmt::format("Whoever has this link can read everything until {}.",
                             local_time(link.expires_at())));
  }
  if (link.self_signed()) {
    context.note("The daemon signed its own certificate, so a browser will ask whether to go on.");
  }
  const bool is_remote = !host.empty() && !remote::is_loopback(context.server_address());
  const std::string far_host = is_remote ? host : ssh_host();
  if (link.loopback() && !far_host.empty()) {
    const std::size_t start = link.url().find("//") + 2;
    const std::string address = link.url().substr(start, link.url().find('/', start) - start);
    context.note(
        fmt::format("Only the daemon's host can reach it. From another, first run:\n"
                    "  ssh -N -L {0}:{0} {1}",
                    address, far_host));
  }
}

ExitStatus run_dashboard(Context& context, const Arguments& /*arguments*/) {
  Client& client = context.client();
  v1::CreateDashboardLinkRequest request;
  if (const auto address = remote::split_address(context.server_address())) {
    request.set_host(address->host);
  }
  const auto link = client.call<v1::CreateDashboardLinkResponse>(request);
  switch (context.format()) {
    case Format::table:
      context.out().print({{link.url()}});
      explain_link(context, link, request.host());
      break;
    case Format::json:
      context.out().raw() << to_indented_json(link);
      break;
    case Format::csv:
      print_csv_row(context.out(), {"url", "expires_at"});
      print_csv_row(context.out(),
                    {link.url(), link.has_expires_at()
                                     ? google::protobuf::util::TimeUtil::ToString(link.expires_at())
                                     : ""});
      break;
  }
  return ExitStatus::success;
}

}  // namespace

Command dashboard_command() {
  return {.name = "dashboard", .summary = "Print a link to the dashboard", .run = run_dashboard};
}

}  // namespace benchd::client
