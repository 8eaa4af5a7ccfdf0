#pragma once

#include <sys/types.h>

#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "benchd/v1/role.pb.h"
#include "common/error.h"

namespace benchd::server {

// Who makes a call, as its transport established.
struct Caller {
  std::string name;
  v1::Role role = v1::ROLE_NONE;
  // These are empty without a token.
  std::string token_id;
  std::vector<std::string> nodes;
  // Stops when the token is revoked or expires. A transport then cuts the call.
  std::stop_token lapsed;

  [[nodiscard]] bool is_admin() const { return role == v1::ROLE_ADMIN; }
};

// Credentials that are missing or no good, where a plain `denied` means too low a role.
class Unauthenticated : public Error {
 public:
  explicit Unauthenticated(const std::string& message) : Error(ErrorKind::denied, message) {}
};

// Root and the daemon's own user are admins.
Caller local_user(uid_t uid);
// Anyone who calls over TCP under --no-auth.
Caller anonymous_caller();

// "token:NAME", or "USER@NAME" for a user that the token speaks for. No account's name has a colon,
// no token's has an @, and a USER@NAME that is a local account is refused.
std::string token_caller_name(const std::string& token_name, std::string_view user);

// Throws unless the caller has the role that the call taking this request asks for.
void require_role_for(const google::protobuf::Descriptor& request, const Caller& caller);

}  // namespace benchd::server
