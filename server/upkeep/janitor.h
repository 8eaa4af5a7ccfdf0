#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "server/config.h"

namespace benchd::storage {
struct Storage;
}

namespace benchd::server {

// Applies the retention settings on a thread of its own: at once, and then hourly.
class Janitor {
 public:
  Janitor(storage::Storage& storage, const Retention& retention);

 private:
  std::mutex mutex_;
  std::condition_variable_any stopped_;
  std::jthread thread_;
};

}  // namespace benchd::server
