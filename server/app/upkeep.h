#pragma once

#include <condition_variable>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "benchd/v1/service.pb.h"
#include "server/base/config.h"

namespace benchd::storage {

struct Storage;
}

namespace benchd::server {

// Applies the retention settings on a thread of its own: at once, and then hourly.
class Janitor {
 public:
  Janitor(storage::Storage& storage, const v1::Node& node, const Retention& retention);

 private:
  std::mutex mutex_;
  std::condition_variable_any stopped_;
  std::jthread thread_;
};

}  // namespace benchd::server

namespace benchd::server {

// Gives `running` those of the new settings that can change while the daemon runs, and returns the
// keys of the file's other changes. For the loop's thread, which alone reads what this writes.
std::vector<std::string> adopt_settings(Config& running, const Config& wanted);

}  // namespace benchd::server
