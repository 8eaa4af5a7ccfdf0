// Landlock can only grant. So a path is hidden by granting everything beside it and beside each of
// its ancestors, which leaves drivers, devices and caches working wherever they are.

#include "server/supervisor/confinement.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdint>

#include "common/os/file_descriptor.h"

namespace benchd::server::supervisor {
namespace {

namespace fs = std::filesystem;

// As in linux/landlock.h. The last two came with its third and its sixth version.
constexpr int rule_path_beneath = 1;
constexpr std::uint64_t access_write_file = 1U << 1U;
constexpr std::uint64_t access_read_file = 1U << 2U;
constexpr std::uint64_t access_remove_dir = 1U << 4U;
constexpr std::uint64_t access_remove_file = 1U << 5U;
constexpr std::uint64_t access_make_reg = 1U << 8U;
constexpr std::uint64_t access_make_sym = 1U << 12U;
constexpr std::uint64_t access_refer = 1U << 13U;
constexpr std::uint64_t access_truncate = 1U << 14U;
constexpr std::uint64_t scope_signal = 1U << 1U;
struct [[gnu::packed]] PathBeneath {
  std::uint64_t allowed_access = 0;
  std::int32_t parent_fd = 0;
};
struct RulesetAttributes {
  std::uint64_t handled_access_fs = 0;
  std::uint64_t handled_access_net = 0;
  std::uint64_t scoped = 0;
};

class Ruleset {
 public:
  Ruleset() {
    const RulesetAttributes attributes{.handled_access_fs = directory_access_,
                                       .scoped = landlock_version() >= 6 ? scope_signal : 0};
    rules_ = FileDescriptor(
        static_cast<int>(::syscall(landlock_create_ruleset, &attributes, sizeof attributes, 0)));
  }

  // What cannot be granted merely stays out of reach.
  void grant(int descriptor, std::uint64_t access) const {
    const PathBeneath rule{.allowed_access = access, .parent_fd = descriptor};
    ::syscall(landlock_add_rule, rules_.get(), rule_path_beneath, &rule, 0);
  }

  void grant(const fs::path& path) const {
    const FileDescriptor file(::open(path.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
    if (file) {
      // The kernel refuses the first for anything but a directory. A stat could hang on NFS.
      grant(file.get(), directory_access_);
      grant(file.get(), file_access_);
    }
  }

  void grant_all_but(const fs::path& folder, const std::vector<fs::path>& hidden) const {
    const auto lies_here = [&](const fs::path& one) { return is_within(one, folder); };
    if (std::ranges::none_of(hidden, lies_here)) {
      grant(folder);
    } else if (std::ranges::count(hidden, folder) == 0) {
      std::error_code unlistable;
      for (const auto& entry : fs::directory_iterator(folder, unlistable)) {
        grant_all_but(entry.path(), hidden);
      }
    }
  }

  [[nodiscard]] bool enforce() const {
    return rules_ && ::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           ::syscall(landlock_restrict_self, rules_.get(), 0) == 0;
  }

 private:
  std::uint64_t file_access_ =
      access_read_file | access_write_file | (landlock_version() >= 3 ? access_truncate : 0);
  // Making directories stays free, so that a driver's new cache can be granted to the next worker.
  std::uint64_t directory_access_ = file_access_ | access_make_reg | access_make_sym |
                                    access_remove_file | access_remove_dir | access_refer;
  FileDescriptor rules_;
};

}  // namespace

bool confine(const Confinement& confinement) {
  const Ruleset rules;
  // So that a program which wants a path can open its input as /dev/fd/N.
  struct stat status{};
  for (int input = control_descriptor + 1; ::fstat(input, &status) == 0; ++input) {
    if (S_ISREG(status.st_mode)) {
      rules.grant(input, access_read_file);
    }
  }
  rules.grant_all_but("/", confinement.hidden);
  for (const fs::path& path : confinement.allowed) {
    rules.grant(path);
  }
  return rules.enforce();
}

}  // namespace benchd::server::supervisor
