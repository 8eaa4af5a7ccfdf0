// A worker's stream of events, and the results that the daemon copies and serves unparsed.

#include "common/json_writer.h"
#include "server/queue/results.h"
#include "server/workers/event_reader.h"
#include "storage/packed_result.h"
#include "tests/fuzz/target.h"

namespace benchd::fuzz {
namespace {

void try_record(std::string_view bytes) {
  std::string json;
  require(append_json_of_bytes(json, *v1::Result::descriptor(), bytes) != json.empty());
  if (const auto packed = storage::pack_serialised_result(bytes)) {
    require(!packed->result.has_samples() && !packed->result.has_roofline());
    require(v1::Result().ParseFromString(packed->record + packed->samples));
  }
}

void try_events(std::string_view bytes) {
  server::EventReader reader([](const v1::WorkerEvent& event) {
    if (event.has_result()) {
      std::string json;
      append_json(json, event.result());
      append_json(json, server::accept_result(event.result()));
      require(is_utf8(json));
    }
  });
  try {
    reader.feed(bytes.substr(0, bytes.size() / 2));
    reader.feed(bytes.substr(bytes.size() / 2));
  } catch (const Error& error) {
    require(is_utf8(error.what()));
  }
}

}  // namespace

void try_input(std::string_view input) {
  if (input.starts_with('{')) {
    try_events(input);
  } else {
    try_record(input);
  }
}

}  // namespace benchd::fuzz
