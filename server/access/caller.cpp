#include "server/access/caller.h"

#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <vector>

#include "common/error.h"
#include "common/remote/methods.h"
#include "server/base/text.h"

namespace benchd::server {
namespace {

constexpr std::size_t max_forwarded_user_bytes = 256;

bool is_local_account(const std::string& name) {
  passwd entry{};
  passwd* found = nullptr;
  std::vector<char> strings(std::size_t{16} << 10);
  ::getpwnam_r(name.c_str(), &entry, strings.data(), strings.size(), &found);
  return found != nullptr;
}

}  // namespace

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

std::string token_caller_name(const std::string& token_name, std::string_view user) {
  if (user.empty()) {
    return "token:" + token_name;
  }
  if (user.size() > max_forwarded_user_bytes || user != valid_utf8(user) ||
      std::ranges::any_of(user, [](unsigned char byte) { return std::iscntrl(byte) != 0; })) {
    fail(ErrorKind::invalid_input, "a user's name must be printable UTF-8 of at most {} bytes",
         max_forwarded_user_bytes);
  }
  std::string name = fmt::format("{}@{}", user, token_name);
  if (is_local_account(name)) {
    fail(ErrorKind::denied, "{} is an account on this node; use a token with another name", name);
  }
  return name;
}

void require_role_for(const google::protobuf::Descriptor& request, const Caller& caller) {
  const google::protobuf::MethodDescriptor& method = method_taking(request);
  const v1::Role least = method.options().GetExtension(v1::least_role);
  if (least == v1::ROLE_UNSPECIFIED) {
    fail(ErrorKind::denied, "{} is open to no role", method.name());
  }
  if (caller.role >= least) {
    return;
  }
  if (caller.role == v1::ROLE_NONE) {
    throw Unauthenticated(
        "a token is needed; its administrator makes one with 'benchctl token create', or an invite "
        "for 'benchctl login' with 'benchctl invite'");
  }
  fail(ErrorKind::denied, "{} needs the {} role, and {} has only the {} role{}", method.name(),
       role_word(least), caller.name, role_word(caller.role),
       least == v1::ROLE_ADMIN ? "; run it with sudo on the daemon's host" : "");
}

}  // namespace benchd::server
