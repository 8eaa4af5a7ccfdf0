#pragma once

#include <sys/types.h>

#include <chrono>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "common/os/file_descriptor.h"

namespace benchd::server {

// The open gRPC connections, of which there may be `limit` on the sockets and as many over TCP.
// gRPC owns them and does not say when it closes one, so each is known by its inode. For any
// thread.
class Connections {
 public:
  explicit Connections(std::size_t limit) : limit_(limit) {}

  // Closes another if it must. False if this one is to be closed instead.
  bool admit(const FileDescriptor& connection);
  // The connection of that gRPC peer is being served for as long as this is held.
  [[nodiscard]] std::shared_ptr<void> serve(const std::string& peer);

 private:
  using Clock = std::chrono::steady_clock;

  struct Entry {
    int descriptor = -1;
    ino_t inode = 0;
    std::string client;
    std::size_t calls = 0;
    bool is_known = false;
    Clock::time_point idle_since = Clock::now();
  };
  struct Pool {
    // By "fd:N", or by HOST:PORT.
    std::map<std::string, std::shared_ptr<Entry>> entries;
    Clock::time_point pruned_at;
  };

  void forget_closed(Pool& pool) const;
  bool make_room(Pool& pool, const std::string& client) const;

  std::size_t limit_;
  std::mutex mutex_;
  Pool local_;
  Pool tcp_;
};

}  // namespace benchd::server
