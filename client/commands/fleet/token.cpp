#include "client/commands/fleet/token.h"

#include <fmt/ranges.h>
#include <google/protobuf/util/time_util.h>

#include <algorithm>

#include "client/output/csv.h"
#include "client/output/labels.h"
#include "client/output/table.h"
#include "client/session/command.h"
#include "common/error.h"
#include "common/model/json.h"
#include "common/remote/methods.h"
#include "common/text/words.h"

namespace benchd::client {
namespace {

Span token_state(const v1::Token& token) {
  if (token.has_revoked_at()) {
    return {"revoked", Style::faint};
  }
  const bool expired = token.has_expires_at() &&
                       token.expires_at() <= google::protobuf::util::TimeUtil::GetCurrentTime();
  if (expired) {
    return {"expired", Style::faint};
  }
  return token.suspended() ? Span{"suspended", Style::caution} : Span{"valid", Style::good};
}

void print_token_table(Console& console, std::span<const v1::Token> tokens) {
  Table table({{"ID"}, {"NAME"}, {"ROLE"}, {"STATE"}, {"CREATED"}, {"BY"}, {"EXPIRES"}, {"NODES"}});
  for (const v1::Token& token : tokens) {
    table.add_row({{short_id(token.id())},
                   {token.name()},
                   {std::string(role_word(token.role()))},
                   token_state(token),
                   {local_time(token.created_at())},
                   {token.created_by()},
                   {token.has_expires_at() ? local_time(token.expires_at()) : "never"},
                   {fmt::format("{}", fmt::join(token.nodes(), ","))}});
  }
  table.print(console);
}

// The last column is the secret, if there is one.
void print_token_csv(Console& console, std::span<const v1::Token> tokens,
                     const std::string& secret = "") {
  const auto print = [&](std::vector<std::string> cells, const std::string& if_new,
                         const std::string& if_listed) {
    cells.push_back(secret.empty() ? if_listed : if_new);
    print_csv_row(console, cells);
  };
  const auto moment = [](const google::protobuf::Timestamp& time) {
    return time.seconds() == 0 ? "" : google::protobuf::util::TimeUtil::ToString(time);
  };
  print({"id", "name", "role", "created_by", "created_at", "expires_at", "revoked_at", "nodes"},
        "secret", "suspended");
  for (const v1::Token& token : tokens) {
    print({token.id(), token.name(), std::string(role_word(token.role())), token.created_by(),
           moment(token.created_at()), moment(token.expires_at()), moment(token.revoked_at()),
           fmt::format("{}", fmt::join(token.nodes(), " "))},
          secret, token.suspended() ? "true" : "false");
  }
}

void create_token(Context& context, const Arguments& arguments) {
  const std::vector<std::string>& operands = arguments.operands();
  const auto name_flag = arguments.text("name");
  if (operands.size() != (name_flag ? 1 : 2)) {
    fail(ErrorKind::invalid_input, "a token needs one name: benchctl token create NAME [FLAGS]");
  }
  v1::CreateTokenRequest request;
  request.set_name(name_flag.value_or(operands.back()));
  request.set_role(read_role(arguments, v1::ROLE_READ));
  if (const auto lifetime = arguments.seconds("expires")) {
    request.set_lifetime_s(*lifetime);
  }
  for (const std::string& node : arguments.list("nodes")) {
    request.add_nodes(node);
  }
  const auto reply = context.client().call<v1::CreateTokenResponse>(request);
  if (context.format() == Format::table) {
    context.out().print({{reply.secret()}});
    context.note(fmt::format("Made the token {} with the {} role. It cannot be shown again.",
                             reply.token().name(), role_word(reply.token().role())));
  } else if (context.format() == Format::csv) {
    print_token_csv(context.out(), {&reply.token(), 1}, reply.secret());
  } else {
    print_tokens(context, {}, reply);
  }
}

void list_tokens(Context& context) {
  const auto reply = context.client().call<v1::ListTokensResponse>(v1::ListTokensRequest());
  const std::vector<v1::Token> tokens(reply.tokens().begin(), reply.tokens().end());
  if (tokens.empty() && context.format() == Format::table) {
    context.note("No tokens yet. 'benchctl token create NAME' makes one.");
  } else {
    print_tokens(context, tokens, reply);
  }
}

template <typename Request, typename Response>
void change_token(Context& context, const std::string& name_or_id) {
  Request request;
  request.set_token(name_or_id);
  const auto reply = context.client().call<Response>(request);
  print_tokens(context, {&reply.token(), 1}, reply);
}

ExitStatus run_token(Context& context, const Arguments& arguments) {
  const std::vector<std::string>& operands = arguments.operands();
  const std::string& action = operands.front();
  if (action == "create") {
    create_token(context, arguments);
    return ExitStatus::success;
  }
  if (action != "list" && action != "revoke" && action != "resume") {
    fail(ErrorKind::invalid_input, "unknown action '{:.80}'; {}", action,
         suggest(action, std::vector<std::string>{"create", "list", "resume", "revoke"}));
  }
  const bool has_flags = std::ranges::any_of(
      token_command().flags, [&](const Flag& flag) { return arguments.has(flag.name); });
  if (has_flags || operands.size() != (action == "list" ? 1 : 2)) {
    fail(ErrorKind::invalid_input, "usage: benchctl token {}",
         action == "list" ? "list" : action + " NAME|ID");
  }
  if (action == "list") {
    list_tokens(context);
  } else if (action == "resume") {
    change_token<v1::ResumeTokenRequest, v1::ResumeTokenResponse>(context, operands.back());
  } else {
    change_token<v1::RevokeTokenRequest, v1::RevokeTokenResponse>(context, operands.back());
  }
  return ExitStatus::success;
}

}  // namespace

v1::Role read_role(const Arguments& arguments, v1::Role otherwise) {
  const auto word = arguments.text("role");
  return word ? static_cast<v1::Role>(v1::ROLE_READ +
                                      choose("role", *word, {"read", "submit", "admin"}))
              : otherwise;
}

void print_tokens(Context& context, std::span<const v1::Token> tokens,
                  const google::protobuf::Message& reply) {
  switch (context.format()) {
    case Format::table:
      print_token_table(context.out(), tokens);
      break;
    case Format::json:
      context.out().raw() << to_indented_json(reply);
      break;
    case Format::csv:
      print_token_csv(context.out(), tokens);
      break;
  }
}

Command token_command() {
  return {
      .name = "token",
      .summary = "Create, list, revoke or resume the tokens that give access over TCP",
      .operands = {"create NAME | list | revoke NAME|ID | resume NAME|ID", 1, 2},
      .flags = {{"role", "ROLE", "For create: read, submit or admin (default: read)"},
                {"expires", "TIME", "For create: its lifetime, such as 90d (default: none)"},
                {"nodes", "LIST", "For create: the nodes whose results it may push; * is any text"},
                {"name", "NAME", "For create: another way to give the name"}},
      .run = run_token};
}

}  // namespace benchd::client
