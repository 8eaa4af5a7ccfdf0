#include "server/node/workers/event_reader.h"

#include "common/error.h"
#include "common/model/json.h"
#include "common/model/worker_protocol.h"
#include "common/text/units.h"
#include "server/base/text.h"

namespace benchd::server {

void EventReader::feed(std::string_view bytes) {
  while (!bytes.empty()) {
    const std::size_t newline = bytes.find('\n');
    partial_line_ += bytes.substr(0, newline);
    if (partial_line_.size() > worker_protocol::max_line_bytes) {
      fail(ErrorKind::internal, "the worker sent a line longer than {}",
           format_bytes(worker_protocol::max_line_bytes));
    }
    if (newline == std::string_view::npos) {
      return;
    }
    bytes.remove_prefix(newline + 1);
    take_line(std::exchange(partial_line_, {}));
  }
}

void EventReader::take_line(const std::string& line) const {
  if (line.find_first_not_of(" \t\r") == std::string::npos) {
    return;
  }
  v1::WorkerEvent event;
  try {
    parse_json(line, event);
  } catch (const Error& error) {
    fail(ErrorKind::internal, "the worker sent a line that is not an event: '{}' ({})",
         excerpt(line, 80), excerpt(error.what(), 200));
  }
  if (event.event_case() != v1::WorkerEvent::EVENT_NOT_SET) {
    handler_(event);
  }
}

}  // namespace benchd::server
