#include "server/api/grpc/unix_listener.h"

#include <netdb.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <cstring>
#include <set>

#include "common/os/file_descriptor.h"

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

// None, with errno set, if it cannot.
FileDescriptor bind_tcp(const addrinfo& address) {
  FileDescriptor socket(::socket(address.ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  if (!socket) {
    return {};
  }
  const int on = 1;
  const int off = 0;
  ::setsockopt(socket.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  // Connections inherit it.
  ::setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  ::setsockopt(socket.get(), IPPROTO_IPV6, IPV6_V6ONLY, &off, sizeof off);
  if (::bind(socket.get(), address.ai_addr, address.ai_addrlen) != 0 ||
      ::listen(socket.get(), SOMAXCONN) != 0) {
    return {};
  }
  return socket;
}

// It is at the same place for IPv6.
in_port_t& port_in(sockaddr* address) { return reinterpret_cast<sockaddr_in*>(address)->sin_port; }

// Passes over the addresses that this host does not have.
std::vector<FileDescriptor> bind_each(const std::string& host, remote::HostAndPort& address) {
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  if (const int error = ::getaddrinfo(host.c_str(), nullptr, &hints, &first); error != 0) {
    fail(ErrorKind::unavailable, "cannot listen on {}: {}", address.text(), ::gai_strerror(error));
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> found(first, ::freeaddrinfo);
  std::vector<FileDescriptor> sockets;
  std::set<std::string> tried;
  for (const addrinfo* entry = first; entry != nullptr; entry = entry->ai_next) {
    if (!tried.emplace(reinterpret_cast<const char*>(entry->ai_addr), entry->ai_addrlen).second) {
      continue;
    }
    port_in(entry->ai_addr) = htons(address.port);
    if (FileDescriptor socket = bind_tcp(*entry)) {
      socklen_t size = entry->ai_addrlen;
      ::getsockname(socket.get(), entry->ai_addr, &size);
      address.port = ntohs(port_in(entry->ai_addr));
      sockets.push_back(std::move(socket));
    } else if (errno != EADDRNOTAVAIL && errno != EAFNOSUPPORT) {
      fail(ErrorKind::unavailable, "cannot listen on {}: {}", address.text(), std::strerror(errno));
    }
  }
  return sockets;
}

}  // namespace

std::vector<FileDescriptor> listen_on_tcp(remote::HostAndPort& address) {
  // Either wildcard stands for both kinds of address, where the host has both.
  const bool is_wildcard = address.host == "0.0.0.0" || address.host == "::";
  std::vector<FileDescriptor> sockets = bind_each(is_wildcard ? "::" : address.host, address);
  if (sockets.empty() && is_wildcard) {
    sockets = bind_each("0.0.0.0", address);
  }
  if (sockets.empty()) {
    fail(ErrorKind::unavailable, "cannot listen on {}: it is not an address of this host",
         address.text());
  }
  return sockets;
}

UnixListener::UnixListener(EventLoop& loop, std::filesystem::path path)
    : SocketListener(loop, listen_at(path)), path_(std::move(path)), inode_(inode_at(path_)) {}

UnixListener::~UnixListener() {
  // If somebody removed it, the socket there now is another daemon's.
  if (inode_at(path_) == inode_) {
    ::unlink(path_.c_str());
  }
}

void SocketListener::start(Handler handler) {
  handler_ = std::move(handler);
  await_connection();
}

void SocketListener::await_connection() {
  socket_.async_wait(boost::asio::posix::stream_descriptor::wait_read,
                     [this](const boost::system::error_code& error) {
                       if (!error) {
                         accept();
                       }
                     });
}

void SocketListener::accept() {
  // All that wait: a busy loop may take a second to come round again.
  for (int taken = 0; taken < SOMAXCONN; ++taken) {
    FileDescriptor connection(
        ::accept4(socket_.native_handle(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
    if (connection) {
      handler_(std::move(connection));
    } else if (errno == EAGAIN) {
      await_connection();
      return;
    } else if (errno != ECONNABORTED) {
      // Out of descriptors, most likely. The socket stays readable, so waiting on it would spin.
      retry_.set(std::chrono::milliseconds(100), [this] { accept(); });
      return;
    }
  }
  retry_.set({}, [this] { accept(); });
}

}  // namespace benchd::server
