#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "server/base/event_loop.h"
#include "server/node/workers/event_reader.h"
#include "server/node/workers/spawn.h"
// After event_loop.h, which prepares for Asio.
#include <boost/asio/posix/stream_descriptor.hpp>

namespace benchd::server {

struct WorkerEnd {
  // Empty if it exited with status 0.
  std::string failure;
  v1::FailureCause cause = v1::FAILURE_CAUSE_DEVICE;
  // It was killed and is still there, as happens inside a hung driver.
  bool stuck = false;
};

// A running worker, on its loop's thread. It keeps itself and its handlers alive until it is gone.
class WorkerProcess : public std::enable_shared_from_this<WorkerProcess> {
 public:
  struct Handlers {
    // An exception from this kills the worker, with the message as its failure.
    EventReader::Handler on_event;
    std::function<void(std::string_view)> on_output;
    // Exactly once, after the last event.
    std::function<void(const WorkerEnd&)> on_end;
    // After an end that was stuck.
    std::function<void()> on_gone;
  };

  static std::shared_ptr<WorkerProcess> start(EventLoop& loop, const WorkerHost& host,
                                              WorkerCommand command, Handlers handlers);
  WorkerProcess(EventLoop& loop, SpawnedWorker worker, Handlers handlers);
  ~WorkerProcess();

  // With all its descendants. No event follows, and the end comes within 2 s.
  void kill(const std::string& failure, v1::FailureCause cause = v1::FAILURE_CAUSE_STOPPED);
  void set_silence_limit(Duration limit);

 private:
  using Stream = boost::asio::posix::stream_descriptor;
  enum class Read : std::uint8_t { data, nothing_yet, closed };

  void follow(Stream& stream);
  Read read_from(Stream& stream);
  void take_events(std::string_view bytes);
  void take_exit_status(std::string_view bytes);
  void expect_end();
  void on_all_gone();

  std::optional<pid_t> supervisor_;
  Stream control_;
  Stream events_;
  Stream output_;
  Handlers handlers_;
  EventReader reader_;
  Duration silence_limit_{};
  Alarm silence_;
  Alarm end_overdue_;
  std::optional<int> exit_status_;
  std::optional<WorkerEnd> killed_for_;
  bool stuck_ = false;
};

// Runs a worker to its end on the calling thread, and returns its events. Throws if it fails, with
// the last of what it printed, or if it sends more than `max_events`.
std::vector<v1::WorkerEvent> ask_worker(const WorkerHost& host, WorkerCommand command,
                                        std::size_t max_events, const std::stop_token& stop);

}  // namespace benchd::server
