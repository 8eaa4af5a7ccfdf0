#pragma once

#include <sys/types.h>

#include <string>

namespace benchd::server {

// Who makes a call, as its transport established. Every caller may read and submit.
struct Caller {
  std::string name;
  bool is_admin = false;
};

// Root and the daemon's own user are admins.
Caller local_user(uid_t uid);
// Anyone who calls over TCP under --no-auth.
Caller anonymous_caller();

}  // namespace benchd::server
