#include "common/remote/invite.h"

#include <fmt/core.h>
#include <google/protobuf/util/time_util.h>

#include "client/commands/fleet/token.h"
#include "client/connection/server.h"
#include "client/output/csv.h"
#include "client/output/labels.h"
#include "client/session/command.h"
#include "common/error.h"
#include "common/model/json.h"
#include "common/remote/address.h"
#include "common/remote/methods.h"

namespace benchd::client {
namespace {

void explain_invite(Context& context, const v1::CreateInviteResponse& reply, v1::Role role) {
  const std::string address = remote::decode_invite(reply.invite()).endpoint().address();
  context.note(fmt::format(
      "This gives the {} role at {}, once, until {}.\nGive it to 'benchctl nodes add' on a hub, or "
      "to 'benchctl login'.",
      role_word(role), address, local_time(reply.expires_at())));
  if (remote::is_loopback(address)) {
    context.note("That address can be reached only from the daemon's own host.", Style::caution);
  }
}

// The daemon's own advice, to change its flags, cannot be followed for one that benchctl starts.
v1::CreateInviteResponse create_invite(Context& context, const v1::CreateInviteRequest& request) {
  try {
    return context.client().call<v1::CreateInviteResponse>(request);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::unsupported || context.server_address() != user_daemon_address) {
      throw;
    }
    fail(ErrorKind::unsupported,
         "your per-user daemon serves only you. Others can join the benchd service, or a daemon "
         "that you keep running:\n"
         "  benchd --state-dir ~/bench --listen 0.0.0.0:7447 &\n"
         "  export BENCHD_SERVER=unix:$HOME/bench/benchd.sock\n"
         "  benchctl invite");
  }
}

ExitStatus run_invite(Context& context, const Arguments& arguments) {
  v1::CreateInviteRequest request;
  request.set_name(arguments.text("name").value_or(""));
  request.set_role(read_role(arguments, v1::ROLE_SUBMIT));
  request.set_address(arguments.text("address").value_or(""));
  request.set_moved(arguments.is_on("moved"));
  if (const auto lifetime = arguments.seconds("expires")) {
    request.set_lifetime_s(*lifetime);
  }
  const v1::CreateInviteResponse reply = create_invite(context, request);
  switch (context.format()) {
    case Format::table:
      context.out().print({{reply.invite()}});
      explain_invite(context, reply, request.role());
      break;
    case Format::json:
      context.out().raw() << to_indented_json(reply);
      break;
    case Format::csv:
      print_csv_row(context.out(), {"invite", "expires_at"});
      print_csv_row(
          context.out(),
          {reply.invite(), google::protobuf::util::TimeUtil::ToString(reply.expires_at())});
      break;
  }
  return ExitStatus::success;
}

}  // namespace

Command invite_command() {
  return {
      .name = "invite",
      .summary = "Print a string with which one hub or person can join this daemon",
      .flags = {{"role", "ROLE", "read, submit or admin (default: submit)"},
                {"expires", "TIME", "How long the invite can be used (default: 1h)"},
                {"name", "NAME", "Of the token that it gives (default: after whoever uses it)"},
                {"address", "HOST[:PORT]", "How others reach this daemon (default: worked out)"},
                {"moved", "",
                 "Let a hub that knows this node at another address take the new one"}},
      .run = run_invite};
}

}  // namespace benchd::client
