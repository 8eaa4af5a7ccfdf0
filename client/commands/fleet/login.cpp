#include <fmt/ranges.h>
#include <pwd.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <iostream>

#include "client/commands/fleet/token.h"
#include "client/connection/logins.h"
#include "client/session/command.h"
#include "common/error.h"
#include "common/remote/invite.h"
#include "common/remote/methods.h"

namespace benchd::client {
namespace {

// A paste may have been split into several words.
std::string invite_text(const std::vector<std::string>& operands) {
  if (operands.size() != 1 || operands.front() != "-") {
    return fmt::format("{}", fmt::join(operands, ""));
  }
  std::string text(std::size_t{128} << 10, '\0');
  std::cin.read(text.data(), std::ssize(text));
  text.resize(static_cast<std::size_t>(std::cin.gcount()));
  return text;
}

std::string user_at_host() {
  utsname host{};
  ::uname(&host);
  const passwd* user = ::getpwuid(::geteuid());
  const std::string_view node = host.nodename;
  return fmt::format("{}@{}", user == nullptr ? "user" : user->pw_name,
                     node.substr(0, node.find('.')));
}

std::optional<v1::Login> take_login(v1::SavedLogins& saved, const std::string& address) {
  for (int i = 0; i < saved.logins_size(); ++i) {
    if (saved.logins(i).endpoint().address() == address) {
      v1::Login login = saved.logins(i);
      saved.mutable_logins()->DeleteSubrange(i, 1);
      return login;
    }
  }
  return std::nullopt;
}

void report_login(Context& context, v1::Login login, const std::string& sentence) {
  login.clear_secret();
  if (context.format() == Format::table) {
    context.note(sentence, Style::plain);
  } else {
    print_tokens(context, {&login.token(), 1}, login);
  }
}

ExitStatus run_login(Context& context, const Arguments& arguments) {
  const v1::Invite invite = remote::decode_invite(invite_text(arguments.operands()));
  const std::string& address = invite.endpoint().address();
  v1::Login login;
  *login.mutable_endpoint() = invite.endpoint();
  change_logins([&](v1::SavedLogins& saved) {
    const v1::RedeemInviteResponse reply = remote::redeem_invite(invite, user_at_host());
    *login.mutable_token() = reply.token();
    login.set_secret(reply.secret());
    take_login(saved, address);
    *saved.add_logins() = login;
  });
  report_login(context, login,
               fmt::format("Logged in to {} as {}, with the {} role. It is your default server "
                           "until 'benchctl logout'.",
                           address, login.token().name(), role_word(login.token().role())));
  for (const char* variable : {"BENCHD_SERVER", "BENCHD_TOKEN"}) {
    if (const char* value = std::getenv(variable); value != nullptr && *value != '\0') {
      context.note(fmt::format("{} is set, and wins over a login.", variable), Style::caution);
    }
  }
  return ExitStatus::success;
}

ExitStatus run_logout(Context& context, const Arguments& arguments) {
  v1::Login login;
  std::string next_default;
  change_logins([&](v1::SavedLogins& saved) {
    if (saved.logins().empty()) {
      fail(ErrorKind::not_found, "you are not logged in to any server");
    }
    const std::string address =
        arguments.text("server").value_or(saved.logins().rbegin()->endpoint().address());
    const auto taken = take_login(saved, address);
    if (!taken) {
      fail(ErrorKind::not_found, "you are not logged in to {:.200}", address);
    }
    login = *taken;
    next_default = saved.logins().empty() ? "this host's daemon"
                                          : saved.logins().rbegin()->endpoint().address();
  });
  report_login(context, login,
               fmt::format("Forgot the token {} for {}. Your default server is {}.",
                           login.token().name(), login.endpoint().address(), next_default));
  return ExitStatus::success;
}

}  // namespace

Command login_command() {
  return {.name = "login",
          .summary = "Use an invite, and make its daemon your default server",
          .operands = {"INVITE|-", 1, Operands::any_number},
          .run = run_login};
}

Command logout_command() {
  return {.name = "logout",
          .summary = "Forget the last login, or the one to --server",
          .run = run_logout};
}

}  // namespace benchd::client
