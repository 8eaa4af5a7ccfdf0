#include "kernels/harness/protocol/verbs.h"

#include <fcntl.h>

#include <cstdio>
#include <iostream>
#include <map>
#include <new>
#include <sstream>
#include <system_error>

#include "common/error.h"
#include "common/model/json.h"
#include "common/model/worker_protocol.h"
#include "common/text/words.h"
#include "kernels/harness/protocol/surroundings.h"

namespace benchd::harness {
namespace {

EventSink open_event_stream() {
  // A compiler that a driver starts must not inherit it.
  fcntl(worker_protocol::event_descriptor, F_SETFD, FD_CLOEXEC);
  std::FILE* stream = fdopen(worker_protocol::event_descriptor, "w");
  if (stream == nullptr) {
    fail(ErrorKind::invalid_input, "events go to descriptor 3, which is not open; try 3>&1");
  }
  return [stream](const v1::WorkerEvent& event) {
    if (std::fputs(to_json_line(event).c_str(), stream) < 0 || std::fflush(stream) != 0) {
      fail(ErrorKind::unavailable, "the daemon has stopped reading events");
    }
  };
}

v1::FailureCause cause_of(const std::exception& error) {
  if (dynamic_cast<const std::bad_alloc*>(&error) != nullptr) {
    return v1::FAILURE_CAUSE_OUT_OF_MEMORY;
  }
  if (const auto* system = dynamic_cast<const std::system_error*>(&error)) {
    return system->code() == std::errc::not_enough_memory ? v1::FAILURE_CAUSE_OUT_OF_MEMORY
                                                          : v1::FAILURE_CAUSE_HOST;
  }
  const auto* own = dynamic_cast<const Error*>(&error);
  switch (own != nullptr ? own->kind() : ErrorKind::internal) {
    case ErrorKind::invalid_input:
      return v1::FAILURE_CAUSE_INPUT;
    case ErrorKind::over_limit:
      return v1::FAILURE_CAUSE_OUT_OF_MEMORY;
    case ErrorKind::unsupported:
    case ErrorKind::denied:
    case ErrorKind::unavailable:
      return v1::FAILURE_CAUSE_HOST;
    case ErrorKind::not_found:
    case ErrorKind::internal:
      break;
  }
  return v1::FAILURE_CAUSE_DEVICE;
}

}  // namespace

void record_failure(const std::exception& error, v1::Result& result) {
  result.set_status(v1::RESULT_STATUS_FAILED);
  result.set_error(valid_utf8(error.what()));
  result.set_failure_cause(cause_of(error));
}

v1::Regime regime_of(const Parameters& params) {
  return params.has("duration") ? v1::REGIME_SUSTAINED : v1::REGIME_BURST;
}

v1::WorkerRequest read_request() {
  std::ostringstream text;
  text << std::cin.rdbuf();
  v1::WorkerRequest request;
  parse_json(text.str(), request);
  if (request.protocol_version() > worker_protocol::version) {
    fail(ErrorKind::unsupported, "the request is in protocol version {}; this worker speaks {}",
         request.protocol_version(), worker_protocol::version);
  }
  return request;
}

int serve_verb(int argc, char** argv, const Verbs& verbs) {
  const std::map<std::string_view, const Verbs::Serve*> by_name{{"describe", &verbs.describe},
                                                                {"plan", &verbs.plan},
                                                                {"run", &verbs.run},
                                                                {"counters", &verbs.counters}};
  const auto verb = by_name.find(argc == 2 ? argv[1] : "");
  if (verb == by_name.end() || !*verb->second) {
    std::cerr << "usage: " << argv[0] << " describe|plan|run\n"
              << "benchd starts this program; submit work with benchctl.\n";
    return 2;
  }
  try {
    prepare_for_drivers(argv);
    (*verb->second)(open_event_stream());
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}

}  // namespace benchd::harness
