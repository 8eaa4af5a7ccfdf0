// A disk image keeps every file and inode, /etc/machine-id included, and only root may read a
// board's serial number. What is left to tell machines apart is their network cards.

#include "storage/admin/identity.h"

#include <fcntl.h>
#include <fmt/ranges.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include <algorithm>
#include <fstream>
#include <iomanip>
#include <optional>
#include <set>
#include <sstream>

#include "common/os/file_descriptor.h"
#include "storage/files/digest.h"

namespace benchd::storage {
namespace {

namespace fs = std::filesystem;

constexpr const char* whereabouts_name = "whereabouts";
constexpr std::string_view set_aside_prefix = "copied-";

// Where a state directory was when a daemon last used it.
struct Whereabouts {
  // Random, and so shared only with copies.
  std::string mark;
  std::string path;
  ino_t inode = 0;
  std::string host;
  std::set<std::string> cards;

  bool operator==(const Whereabouts&) const = default;
};

std::string first_word_in(const fs::path& file) {
  std::string word;
  std::ifstream(file) >> word;
  return word;
}

// Empty unless it stays with the machine and is its own. A container's interface and a virtual
// function get a new one at every start; a dock is shared, and a BMC's USB link is alike on all.
std::string lasting_address(const fs::path& card) {
  std::error_code error;
  const fs::path device = fs::canonical(card / "device", error);
  if (error || device.native().find("/usb") != std::string::npos ||
      fs::exists(device / "physfn", error)) {
    return "";
  }
  const bool is_as_made = first_word_in(card / "addr_assign_type") == "0";
  return first_word_in(card / (is_as_made ? "address" : "bonding_slave/perm_hwaddr"));
}

Whereabouts present_whereabouts(const StateDirectory& directory) {
  struct stat status{};
  ::stat(directory.path().c_str(), &status);
  utsname system{};
  ::uname(&system);
  Whereabouts now{.mark = random_id(),
                  .path = fs::canonical(directory.path()),
                  .inode = status.st_ino,
                  .host = system.nodename};
  std::error_code no_sysfs;
  for (const auto& card : fs::directory_iterator("/sys/class/net", no_sysfs)) {
    if (std::string address = lasting_address(card);
        address.find_first_not_of("0:") != std::string::npos) {
      now.cards.insert(std::move(address));
    }
  }
  return now;
}

std::optional<Whereabouts> read_whereabouts(const fs::path& directory) {
  std::ifstream file(directory / whereabouts_name);
  Whereabouts last;
  if (!(file >> last.mark >> std::quoted(last.path) >> last.inode >> std::quoted(last.host))) {
    return std::nullopt;
  }
  for (std::string card; file >> card;) {
    last.cards.insert(card);
  }
  return last;
}

bool write_whereabouts(const fs::path& directory, const Whereabouts& now) {
  std::ostringstream lines;
  lines << now.mark << '\n'
        << std::quoted(now.path) << '\n'
        << now.inode << '\n'
        << std::quoted(now.host) << '\n'
        << fmt::format("{}\n", fmt::join(now.cards, " "));
  const std::string text = lines.str();
  const fs::path path = directory / whereabouts_name;
  const std::string draft = path.native() + ".new";
  const FileDescriptor file(::open(draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
  return file && ::write(file.get(), text.data(), text.size()) == std::ssize(text) &&
         ::fsync(file.get()) == 0 && ::rename(draft.c_str(), path.c_str()) == 0;
}

bool original_remains(const Whereabouts& last, const Whereabouts& now, bool is_shared) {
  std::error_code error;
  // Two mounts of one export need not have the same device number.
  if (fs::equivalent(last.path, now.path, error) || (is_shared && last.inode == now.inode)) {
    return false;
  }
  if (const auto there = read_whereabouts(last.path)) {
    return there->mark == last.mark;
  }
  // Another user's is closed to us.
  struct stat status{};
  return ::access((fs::path(last.path) / whereabouts_name).c_str(), R_OK) != 0 && errno == EACCES &&
         ::stat(last.path.c_str(), &status) == 0 && status.st_ino == last.inode;
}

std::string sign_of_copying(const Whereabouts& last, const Whereabouts& now, bool is_shared) {
  if (original_remains(last, now, is_shared)) {
    return fmt::format("the original is still at {}", last.path);
  }
  // A network file system is in no disk image, and may be reached from any machine.
  if (is_shared) {
    return "";
  }
  if (!last.cards.empty() && !now.cards.empty() &&
      std::ranges::find_first_of(last.cards, now.cards) == last.cards.end()) {
    return fmt::format("this machine has none of the network cards that {} had", last.host);
  }
  // Either alone is a move to another disk, or a container that has been started again.
  if (last.inode != now.inode && last.host != now.host) {
    return fmt::format("its files were copied from {}", last.host);
  }
  return "";
}

// File by file, since an overlay cannot rename a directory of its image.
void move_tree(const fs::path& from, const fs::path& to) {
  if (!fs::is_directory(fs::symlink_status(from))) {
    fs::rename(from, to);
    return;
  }
  fs::create_directory(to);
  for (const auto& entry : fs::directory_iterator(from)) {
    move_tree(entry.path(), to / entry.path().filename());
  }
}

void set_aside(const fs::path& root, const fs::path& folder) {
  fs::create_directory(folder);
  fs::permissions(folder, fs::perms::owner_all);
  const std::set<std::string> names{"artifacts", "certificate.pem", "inputs",
                                    "key.pem",   "reserve",         "restored"};
  for (const auto& entry : fs::directory_iterator(root)) {
    if (const std::string name = entry.path().filename();
        name.starts_with("benchd.db") || names.contains(name)) {
      move_tree(entry.path(), folder / name);
    }
  }
}

}  // namespace

std::string set_aside_if_copied(const StateDirectory& directory) {
  const fs::path& root = directory.path();
  Whereabouts now = present_whereabouts(directory);
  const std::optional<Whereabouts> last = read_whereabouts(root);
  const std::string sign = last ? sign_of_copying(*last, now, directory.is_shared()) : "";
  if (last && !sign.empty()) {
    // The file is written last, so a daemon that dies here leaves the rest to the next.
    const fs::path folder = root / fmt::format("{}{:.8}", set_aside_prefix, last->mark);
    set_aside(root, folder);
    if (!write_whereabouts(root, now)) {
      fail_system_call("write to", root.native());
    }
    return fmt::format("{}; what it held is now in {}", sign, folder.native());
  }
  if (last) {
    now.mark = last->mark;
    // Their drivers may not have been loaded yet.
    now.cards = now.cards.empty() ? last->cards : now.cards;
  }
  if (last != now) {
    write_whereabouts(root, now);  // on a full disk, at the next start
  }
  return "";
}

std::vector<fs::path> states_set_aside(const fs::path& directory) {
  std::vector<fs::path> folders;
  for (const auto& entry : fs::directory_iterator(directory)) {
    if (entry.path().filename().native().starts_with(set_aside_prefix)) {
      folders.push_back(entry.path());
    }
  }
  return folders;
}

void forget_whereabouts(const fs::path& directory) { fs::remove(directory / whereabouts_name); }

}  // namespace benchd::storage
