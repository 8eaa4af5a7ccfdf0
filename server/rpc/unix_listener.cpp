#include "server/rpc/unix_listener.h"

#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "storage/system_error.h"

namespace benchd::server {
namespace {

FileDescriptor unix_socket() {
  return FileDescriptor(::socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
}

// `operation` is bind or connect.
bool with_address(int (*operation)(int, const sockaddr*, socklen_t), const FileDescriptor& socket,
                  const std::filesystem::path& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  path.native().copy(address.sun_path, sizeof address.sun_path - 1);
  return operation(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
}

void remove_dead_socket(const std::filesystem::path& path) {
  std::error_code ignored;
  const auto status = std::filesystem::symlink_status(path, ignored);
  if (!std::filesystem::exists(status)) {
    return;
  }
  if (!std::filesystem::is_socket(status)) {
    fail(ErrorKind::invalid_input, "cannot listen on {}: it exists and is not a socket",
         path.native());
  }
  const FileDescriptor probe = unix_socket();
  if (with_address(::connect, probe, path) || errno == EAGAIN) {
    fail(ErrorKind::unavailable, "cannot listen on {}: another daemon is already listening there",
         path.native());
  }
  if (errno != ECONNREFUSED || ::unlink(path.c_str()) != 0) {
    fail_system_call("replace the socket", path.native());
  }
}

FileDescriptor listen_at(const std::filesystem::path& path) {
  std::error_code left_to_bind;
  std::filesystem::create_directories(path.parent_path(), left_to_bind);
  remove_dead_socket(path);
  FileDescriptor socket = unix_socket();
  // Nobody can connect before listen, so the mode is never too wide.
  if (!socket || !with_address(::bind, socket, path) || ::chmod(path.c_str(), 0660) != 0 ||
      ::listen(socket.get(), SOMAXCONN) != 0) {
    fail_system_call("listen on", path.native());
  }
  return socket;
}

ino_t inode_at(const std::filesystem::path& path) {
  struct stat status{};
  ::lstat(path.c_str(), &status);
  return status.st_ino;
}

}  // namespace

UnixListener::UnixListener(EventLoop& loop, std::filesystem::path path)
    : path_(std::move(path)),
      socket_(loop, listen_at(path_).release()),
      inode_(inode_at(path_)),
      retry_(loop) {}

void UnixListener::start(Handler handler) {
  handler_ = std::move(handler);
  await_connection();
}

void UnixListener::close() {
  if (!socket_.is_open()) {
    return;
  }
  // If somebody removed it, the socket there now is another daemon's.
  if (inode_at(path_) == inode_) {
    ::unlink(path_.c_str());
  }
  boost::system::error_code ignored;
  ignored = socket_.close(ignored);
}

void UnixListener::await_connection() {
  socket_.async_wait(boost::asio::posix::stream_descriptor::wait_read,
                     [this](const boost::system::error_code& error) {
                       if (!error) {
                         accept();
                       }
                     });
}

void UnixListener::accept() {
  if (!socket_.is_open()) {
    return;
  }
  // All that wait: a busy loop may take a second to come round again.
  for (int taken = 0; taken < SOMAXCONN; ++taken) {
    FileDescriptor connection(
        ::accept4(socket_.native_handle(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
    if (connection) {
      handler_(std::move(connection));
    } else if (errno == EAGAIN) {
      break;
    } else {
      // Out of descriptors, most likely. The socket stays readable, so waiting on it would spin.
      retry_.set(std::chrono::milliseconds(100), [this] { accept(); });
      return;
    }
  }
  await_connection();
}

}  // namespace benchd::server
