#pragma once

#include <sys/types.h>

#include <string>

#include "benchd/v1/role.pb.h"

namespace benchd::server {

// Who makes a call, as its transport established.
struct Caller {
  std::string name;
  v1::Role role = v1::ROLE_NONE;

  [[nodiscard]] bool is_admin() const { return role == v1::ROLE_ADMIN; }
};

// Root and the daemon's own user are admins.
Caller local_user(uid_t uid);
// Anyone who calls over TCP under --no-auth.
Caller anonymous_caller();

// Throws unless the caller has the role that the call taking this request asks for.
void require_role_for(const google::protobuf::Descriptor& request, const Caller& caller);

}  // namespace benchd::server
