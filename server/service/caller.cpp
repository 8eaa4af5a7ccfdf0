#include "server/service/caller.h"

#include <pwd.h>
#include <unistd.h>

#include <vector>

#include "common/error.h"
#include "common/methods.h"
#include "server/text.h"

namespace benchd::server {

Caller local_user(uid_t uid) {
  passwd entry{};
  passwd* found = nullptr;
  std::vector<char> strings(std::size_t{16} << 10);
  ::getpwuid_r(uid, &entry, strings.data(), strings.size(), &found);
  // An account named like the anonymous caller must not share that caller's jobs.
  const bool named = found != nullptr && found->pw_name != anonymous_caller().name;
  return {.name = named ? valid_utf8(found->pw_name) : "uid:" + std::to_string(uid),
          .role = uid == 0 || uid == ::geteuid() ? v1::ROLE_ADMIN : v1::ROLE_SUBMIT};
}

Caller anonymous_caller() { return {.name = "anonymous", .role = v1::ROLE_SUBMIT}; }

void require_role_for(const google::protobuf::Descriptor& request, const Caller& caller) {
  const google::protobuf::MethodDescriptor& method = method_taking(request);
  const v1::Role least = method.options().GetExtension(v1::least_role);
  if (least == v1::ROLE_UNSPECIFIED || caller.role < least) {
    fail(ErrorKind::denied, "{} lacks the role that {} needs", caller.name, method.name());
  }
}

}  // namespace benchd::server
