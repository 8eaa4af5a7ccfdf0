#pragma once

#include <google/protobuf/util/time_util.h>

#include <chrono>

namespace benchd::server {

// Protobuf's own GetCurrentTime has whole seconds only.
inline google::protobuf::Timestamp timestamp_now() {
  const auto since_epoch = std::chrono::system_clock::now().time_since_epoch();
  return google::protobuf::util::TimeUtil::MicrosecondsToTimestamp(
      std::chrono::duration_cast<std::chrono::microseconds>(since_epoch).count());
}

}  // namespace benchd::server
