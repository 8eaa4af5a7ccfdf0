#include "server/node/workers/waiting_room.h"

namespace benchd::server {

std::shared_ptr<void> WaitingRoom::await_turn(const std::filesystem::path& program) {
  std::unique_lock lock(mutex_);
  Line& line = lines_[program];
  if (line.admitted < most_at_once) {
    ++line.admitted;
    lock.unlock();
  } else {
    const std::future<void> called = line.waiting.emplace_back().get_future();
    lock.unlock();
    called.wait();
  }
  return {&line, [this](Line* own) { leave(*own); }};
}

void WaitingRoom::leave(Line& line) {
  const std::scoped_lock lock(mutex_);
  if (line.waiting.empty()) {
    --line.admitted;
  } else {
    line.waiting.front().set_value();
    line.waiting.pop_front();
  }
}

}  // namespace benchd::server
