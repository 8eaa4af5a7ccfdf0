#include "storage/admin/transient_state.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <charconv>
#include <utility>

#include "common/os/file_descriptor.h"
#include "storage/admin/storage.h"
#include "storage/db/sql.h"
#include "storage/files/digest.h"

namespace benchd::storage {
namespace {

// Every user of the host shares it, so nothing but a plain file of that one name is touched.
FileDescriptor open_order_file(const std::filesystem::path& path) {
  std::error_code ignored;
  std::filesystem::create_directories(path.parent_path(), ignored);
  constexpr int flags = O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;
  if (FileDescriptor made(::open(path.c_str(), flags | O_CREAT | O_EXCL, 0)); made) {
    ::fchmod(made.get(), 0666);
    return made;
  }
  FileDescriptor file(::open(path.c_str(), flags));
  struct stat status{};
  const bool is_plain = ::fstat(file.get(), &status) == 0 && S_ISREG(status.st_mode);
  return is_plain && status.st_nlink == 1 ? std::move(file) : FileDescriptor();
}

std::int64_t order_in(const FileDescriptor& file) {
  std::array<char, 18> digits{};
  std::int64_t order = 0;
  if (::pread(file.get(), digits.data(), digits.size(), 0) > 0) {
    std::from_chars(digits.begin(), digits.end(), order);
  }
  return order;
}

}  // namespace

TransientState::TransientState(std::filesystem::path path, const std::string& node_name,
                               const std::filesystem::path& lasting_folder)
    : path_(std::move(path)) {
  if (::mkdir(path_.c_str(), S_IRWXU) != 0) {
    fail_system_call("create the transient state directory", path_.native());
  }
  // Histories on hubs depend on this text: it never changes.
  const std::string id = sha256("transient node\n" + node_name).substr(0, 32);
  order_file_ = open_order_file(lasting_folder / ("benchd-order-" + id));
  try {
    Storage(path_).database.write([&](Connection& connection) {
      execute(connection, "UPDATE this_node SET id = ?", {id});
      execute(connection, "INSERT INTO known_nodes (id, name, last_order) VALUES (?, ?, ?)",
              {id, node_name, order_in(order_file_)});
    });
  } catch (...) {
    remove();
    throw;
  }
}

TransientState::~TransientState() {
  try {
    keep_last_order();
  } catch (const std::exception& error) {
    std::fputs(error.what(), stderr);
  }
  remove();
}

void TransientState::keep_last_order() const {
  Storage(path_).database.read([&](Connection& connection) {
    const std::int64_t last =
        connection.execAndGet("SELECT max(last_order) FROM known_nodes").getInt64();
    const std::string digits = fmt::format("{:018}", std::max(last, order_in(order_file_)));
    std::ignore = ::pwrite(order_file_.get(), digits.data(), digits.size(), 0);
  });
}

void TransientState::remove() const {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace benchd::storage
