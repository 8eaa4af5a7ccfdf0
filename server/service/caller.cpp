#include "server/service/caller.h"

#include <pwd.h>
#include <unistd.h>

#include <vector>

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
          .is_admin = uid == 0 || uid == ::geteuid()};
}

Caller anonymous_caller() { return {.name = "anonymous", .is_admin = false}; }

}  // namespace benchd::server
