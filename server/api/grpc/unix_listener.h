#pragma once

#include <filesystem>
#include <functional>
#include <vector>

#include "common/os/file_descriptor.h"
#include "common/remote/address.h"
#include "server/base/event_loop.h"
// After event_loop.h, which prepares for Asio.
#include <boost/asio/posix/stream_descriptor.hpp>

namespace benchd::server {

// A listening socket that the daemon accepts on by itself. gRPC's own listener hides who called,
// and takes any number of connections.
class SocketListener {
 public:
  // Gets each connection, non-blocking, on the loop's thread.
  using Handler = std::function<void(FileDescriptor)>;

  SocketListener(EventLoop& loop, FileDescriptor socket)
      : socket_(loop, socket.release()), retry_(loop) {}

  // On the loop's thread, if it runs.
  void start(Handler handler);

 private:
  void await_connection();
  void accept();

  boost::asio::posix::stream_descriptor socket_;
  Alarm retry_;
  Handler handler_;
};

// It removes its socket's file when it goes.
class UnixListener : public SocketListener {
 public:
  // Replaces a dead socket, but never a live one or any other file. Clients can connect from now.
  UnixListener(EventLoop& loop, std::filesystem::path path);
  UnixListener(const UnixListener&) = delete;
  UnixListener& operator=(const UnixListener&) = delete;
  ~UnixListener();

 private:
  std::filesystem::path path_;
  ino_t inode_;
};

// On every address that the host stands for. Port 0 is replaced by the one that was free.
std::vector<FileDescriptor> listen_on_tcp(remote::HostAndPort& address);

}  // namespace benchd::server
