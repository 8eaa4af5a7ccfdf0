#include "client/connection/unix_socket.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <cerrno>

namespace benchd::client {

bool fits_socket_address(const std::filesystem::path& path) {
  return path.native().size() < sizeof(sockaddr_un::sun_path);
}

FileDescriptor connect_unix_socket(const std::filesystem::path& path, std::error_code& error) {
  if (!fits_socket_address(path)) {
    error = std::make_error_code(std::errc::filename_too_long);
    return {};
  }
  sockaddr_un address{.sun_family = AF_UNIX};
  path.native().copy(address.sun_path, sizeof address.sun_path);
  // It blocks while connecting, so that a full backlog is waited out and not taken for a refusal.
  FileDescriptor socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  // A stopped daemon's never empties.
  const timeval patience{.tv_sec = 10};
  if (!socket ||
      ::setsockopt(socket.get(), SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience) != 0 ||
      ::connect(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      ::fcntl(socket.get(), F_SETFL, O_NONBLOCK) != 0) {
    error.assign(errno, std::generic_category());
    return {};
  }
  error.clear();
  return socket;
}

}  // namespace benchd::client
