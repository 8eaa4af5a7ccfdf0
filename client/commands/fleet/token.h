#pragma once

#include <span>
#include <string>

#include "benchd/v1/access.pb.h"
#include "client/session/context.h"

// What token, invite and login share.
namespace benchd::client {

// From --role.
v1::Role read_role(const Arguments& arguments, v1::Role otherwise);

// As a table or as CSV; or else `reply`, which holds them, as JSON.
void print_tokens(Context& context, std::span<const v1::Token> tokens,
                  const google::protobuf::Message& reply);

}  // namespace benchd::client
