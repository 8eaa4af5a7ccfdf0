#include "server/api/http/events.h"

#include <fmt/core.h>

#include <chrono>
#include <utility>

#include "common/error.h"
#include "common/model/json.h"
#include "common/wording/result_words.h"

namespace benchd::server::http {
namespace {

// Proxies drop a connection that is quiet for long, and only a write finds a client that vanished.
constexpr std::chrono::seconds heartbeat_interval(15);

std::string event_text(v1::JobEvent event) {
  if (event.has_result()) {
    *event.mutable_result()->mutable_words() = judge_result(event.result());
  }
  const auto* field = v1::JobEvent::descriptor()->FindFieldByNumber(event.event_case());
  return fmt::format("{}event: {}\ndata: {}\n",
                     event.sequence() == 0 ? "" : fmt::format("id: {}\n", event.sequence()),
                     field == nullptr ? "unknown" : field->name(), to_json_line(event));
}

// It begins the response as late as it can, so that a refusal gets its own status.
class EventWriter {
 public:
  explicit EventWriter(Responder& responder) : responder_(responder) {}

  [[nodiscard]] bool has_begun() const { return begun_; }

  bool write(std::string_view text) {
    if (!std::exchange(begun_, true)) {
      // The second header keeps nginx from holding events back.
      responder_.begin({{"Content-Type", "text/event-stream"}, {"X-Accel-Buffering", "no"}});
    }
    last_write_ = std::chrono::steady_clock::now();
    return responder_.write(text);
  }

  bool keep_alive() {
    const bool due = !begun_ || std::chrono::steady_clock::now() - last_write_ > heartbeat_interval;
    return (!due || write(":\n\n")) && responder_.is_open();
  }

  void end(std::string_view name, std::string_view data_line) {
    if (responder_.is_open() && write(fmt::format("event: {}\ndata: {}\n", name, data_line))) {
      responder_.end();
    }
  }

 private:
  Responder& responder_;
  bool begun_ = false;
  std::chrono::steady_clock::time_point last_write_;
};

}  // namespace

void send_job_events(const Call& call) {
  v1::WatchJobsRequest request;
  v1::WatchedJob& job = *request.add_jobs() = call.input_as<v1::WatchedJob>();
  fill_request(job, {{"Last-Event-ID", "after_sequence"}},
               {{"Last-Event-ID", call.request.header("last-event-id")}});

  EventWriter writer(call.responder);
  try {
    call.service.watch_jobs(
        request,
        {.send = [&](const v1::JobEvent& event) { return writer.write(event_text(event)); },
         .is_open = [&] { return writer.keep_alive(); }});
  } catch (const Error& error) {
    if (!writer.has_begun()) {
      throw;
    }
    writer.end("error", error_response(Status::unavailable, error.what()).body);
    return;
  }
  if (writer.has_begun()) {
    writer.end("end", "{}\n");
  } else {
    call.responder.send({.status = Status::no_content});
  }
}

}  // namespace benchd::server::http
