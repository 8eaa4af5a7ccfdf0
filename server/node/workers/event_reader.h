#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "benchd/v1/worker.pb.h"

namespace benchd::server {

// Turns the bytes of a worker's event descriptor into events. Throws Error at a line that is too
// long or is no event. Blank lines and kinds of event that it does not know are skipped.
class EventReader {
 public:
  using Handler = std::function<void(const v1::WorkerEvent&)>;

  explicit EventReader(Handler handler) : handler_(std::move(handler)) {}

  void feed(std::string_view bytes);

 private:
  void take_line(const std::string& line) const;

  Handler handler_;
  std::string partial_line_;
};

}  // namespace benchd::server
