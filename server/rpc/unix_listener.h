#pragma once

#include <filesystem>
#include <functional>

#include "common/file_descriptor.h"
#include "server/event_loop.h"
// After event_loop.h, which prepares for Asio.
#include <boost/asio/posix/stream_descriptor.hpp>

namespace benchd::server {

// A Unix socket that the daemon accepts on by itself, because gRPC's own listener hides who called.
class UnixListener {
 public:
  // Gets each connection, non-blocking, on the loop's thread.
  using Handler = std::function<void(FileDescriptor)>;

  // Replaces a dead socket, but never a live one or any other file. Clients can connect from now.
  UnixListener(EventLoop& loop, std::filesystem::path path);
  UnixListener(const UnixListener&) = delete;
  UnixListener& operator=(const UnixListener&) = delete;
  ~UnixListener() { close(); }

  // On the loop's thread, if it runs.
  void start(Handler handler);
  void close();

 private:
  void await_connection();
  void accept();

  std::filesystem::path path_;
  boost::asio::posix::stream_descriptor socket_;
  ino_t inode_;
  Alarm retry_;
  Handler handler_;
};

}  // namespace benchd::server
