// A worker's stream of events, on their way to JSON.

#include "common/model/json.h"
#include "server/node/queue/results.h"
#include "server/node/workers/event_reader.h"
#include "tests/fuzz/target.h"

namespace benchd::fuzz {

void try_input(std::string_view input) {
  server::EventReader reader([](const v1::WorkerEvent& event) {
    if (event.has_result()) {
      require(is_utf8(to_json_line(server::accept_result(event.result()))));
    }
  });
  try {
    reader.feed(input.substr(0, input.size() / 2));
    reader.feed(input.substr(input.size() / 2));
  } catch (const Error& error) {
    require(is_utf8(error.what()));
  }
}

}  // namespace benchd::fuzz
