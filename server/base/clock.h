#pragma once

#include <google/protobuf/util/time_util.h>

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <stop_token>

namespace benchd::server {

// Protobuf's own GetCurrentTime has whole seconds only.
inline google::protobuf::Timestamp timestamp_now() {
  const auto since_epoch = std::chrono::system_clock::now().time_since_epoch();
  return google::protobuf::util::TimeUtil::MicrosecondsToTimestamp(
      std::chrono::duration_cast<std::chrono::microseconds>(since_epoch).count());
}

// False if it was stopped.
inline bool sleep_unless_stopped(std::chrono::steady_clock::duration time,
                                 const std::stop_token& stop) {
  std::mutex unshared;
  std::unique_lock lock(unshared);
  std::condition_variable_any().wait_for(lock, stop, time, [] { return false; });
  return !stop.stop_requested();
}

}  // namespace benchd::server
