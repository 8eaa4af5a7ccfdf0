#pragma once

#include <cstddef>
#include <deque>
#include <filesystem>
#include <future>
#include <map>
#include <memory>
#include <mutex>

namespace benchd::server {

// Keeps a crowd of callers from starting a process each, at up to ten descriptors apiece. Each
// worker program has a line of its own, so one that hangs holds up no other. For any thread.
class WaitingRoom {
 public:
  static constexpr std::size_t most_at_once = 8;

  // Waits, in the order of arrival. The program may be run for as long as this is held.
  [[nodiscard]] std::shared_ptr<void> await_turn(const std::filesystem::path& program);

 private:
  struct Line {
    std::size_t admitted = 0;
    std::deque<std::promise<void>> waiting;
  };

  void leave(Line& line);

  std::mutex mutex_;
  std::map<std::filesystem::path, Line> lines_;
};

}  // namespace benchd::server
