#include "server/node/workers/worker_process.h"

#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <boost/algorithm/string/trim.hpp>
#include <csignal>
#include <cstring>
#include <thread>

#include "common/error.h"
#include "common/model/exit_cause.h"
#include "server/base/text.h"

namespace benchd::server {
namespace {

constexpr std::chrono::milliseconds time_to_die{1500};
constexpr std::size_t read_bytes = std::size_t{64} << 10;
// Enough to empty the largest pipe that an ordinary process can ask for.
constexpr int reads_to_drain = 17;

WorkerEnd describe_exit(std::optional<int> status) {
  if (!status) {
    return {"the worker's supervisor ended unexpectedly", v1::FAILURE_CAUSE_STOPPED};
  }
  if (WIFSIGNALED(*status)) {
    const int number = WTERMSIG(*status);
    return {fmt::format("the worker was killed by signal {} ({}){}", number, ::strsignal(number),
                        number == SIGKILL ? ", perhaps for want of memory" : ""),
            cause_of_signal(number)};
  }
  const int code = WEXITSTATUS(*status);
  return {code == 0 ? "" : fmt::format("the worker exited with status {}", code),
          cause_of_exit_status(code)};
}

}  // namespace

std::shared_ptr<WorkerProcess> WorkerProcess::start(EventLoop& loop, const WorkerHost& host,
                                                    WorkerCommand command, Handlers handlers) {
  const Duration silence_limit = command.silence_limit;
  auto process = std::make_shared<WorkerProcess>(loop, spawn_worker(host, std::move(command)),
                                                 std::move(handlers));
  process->follow(process->events_);
  process->follow(process->output_);
  process->follow(process->control_);
  process->set_silence_limit(silence_limit);
  return process;
}

WorkerProcess::WorkerProcess(EventLoop& loop, SpawnedWorker worker, Handlers handlers)
    : supervisor_(worker.supervisor),
      control_(loop, worker.control.release()),
      events_(loop, worker.events.release()),
      output_(loop, worker.output.release()),
      handlers_(std::move(handlers)),
      reader_([this](const v1::WorkerEvent& event) {
        if (!killed_for_) {
          set_silence_limit(silence_limit_);
          handlers_.on_event(event);
        }
      }),
      silence_(loop),
      end_overdue_(loop) {}

WorkerProcess::~WorkerProcess() {
  // Abandoned while stuck. Nobody knows how long that lasts.
  if (supervisor_) {
    std::thread([child = *supervisor_] { ::waitpid(child, nullptr, 0); }).detach();
  }
}

void WorkerProcess::kill(const std::string& failure, v1::FailureCause cause) {
  if (killed_for_) {
    return;
  }
  killed_for_ = WorkerEnd{failure, cause};
  ::shutdown(control_.native_handle(), SHUT_WR);
  expect_end();
}

void WorkerProcess::set_silence_limit(Duration limit) {
  silence_limit_ = limit;
  silence_.set(limit, [this] {
    kill(
        fmt::format("the worker was silent for {} and was killed", format_duration(silence_limit_)),
        v1::FAILURE_CAUSE_DEVICE);
  });
}

void WorkerProcess::follow(Stream& stream) {
  stream.async_wait(Stream::wait_read,
                    [self = shared_from_this(), &stream](const boost::system::error_code&) {
                      if (!stream.is_open()) {
                        return;
                      }
                      if (self->read_from(stream) != Read::closed) {
                        self->follow(stream);
                      } else if (&stream == &self->control_) {
                        self->on_all_gone();
                      }
                    });
}

WorkerProcess::Read WorkerProcess::read_from(Stream& stream) {
  std::array<char, read_bytes> buffer;
  const ssize_t size = ::read(stream.native_handle(), buffer.data(), buffer.size());
  if (size <= 0) {
    return size < 0 && (errno == EAGAIN || errno == EINTR) ? Read::nothing_yet : Read::closed;
  }
  const std::string_view bytes(buffer.data(), static_cast<std::size_t>(size));
  if (&stream == &events_) {
    take_events(bytes);
  } else if (&stream == &output_) {
    handlers_.on_output(bytes);
  } else {
    take_exit_status(bytes);
  }
  return Read::data;
}

void WorkerProcess::take_events(std::string_view bytes) {
  try {
    if (!killed_for_ && !stuck_) {
      reader_.feed(bytes);
    }
  } catch (const std::exception& error) {
    kill(error.what(), cause_around_process(error));
  }
}

void WorkerProcess::take_exit_status(std::string_view bytes) {
  int status = 0;
  std::memcpy(&status, bytes.data(), std::min(bytes.size(), sizeof status));
  exit_status_ = status;
  if (!killed_for_ && !stuck_) {
    expect_end();
  }
}

void WorkerProcess::expect_end() {
  end_overdue_.set(time_to_die, [this] {
    if (!std::exchange(stuck_, true)) {
      WorkerEnd end = killed_for_.value_or(describe_exit(exit_status_));
      end.stuck = true;
      handlers_.on_end(end);
    }
  });
}

void WorkerProcess::on_all_gone() {
  if (const auto supervisor = std::exchange(supervisor_, std::nullopt)) {
    ::waitpid(*supervisor, nullptr, 0);
  }
  for (Stream* stream : {&output_, &events_}) {
    for (int i = 0; i < reads_to_drain && read_from(*stream) == Read::data; ++i) {
    }
  }
  // A line cut short by a crash says less than the crash does.
  const WorkerEnd exit = describe_exit(exit_status_);
  if (exit.failure.empty()) {
    take_events("\n");
  }
  for (Stream* stream : {&output_, &events_, &control_}) {
    stream->close();
  }
  silence_.clear();
  end_overdue_.clear();

  const Handlers handlers = std::exchange(handlers_, {});
  if (stuck_) {
    handlers.on_gone();
  } else {
    handlers.on_end(killed_for_.value_or(exit));
  }
}

std::vector<v1::WorkerEvent> ask_worker(const WorkerHost& host, WorkerCommand command,
                                        std::size_t max_events, const std::stop_token& stop) {
  constexpr std::size_t quoted_output_bytes = 1000;
  const std::string title =
      fmt::format("`{} {}`", valid_utf8(command.program.filename().native()), command.verb);
  std::vector<v1::WorkerEvent> events;
  BoundedLog output(quoted_output_bytes);
  std::string failure;

  EventLoop loop;
  const auto process = WorkerProcess::start(
      loop, host, std::move(command),
      {.on_event =
           [&](const v1::WorkerEvent& event) {
             if (events.size() == max_events) {
               fail(ErrorKind::over_limit, "the worker sent over {} events", max_events);
             }
             events.push_back(event);
           },
       .on_output = [&](std::string_view bytes) { output.append(bytes); },
       .on_end =
           [&](const WorkerEnd& end) {
             failure = end.failure;
             loop.stop();
           },
       .on_gone = [] {}});
  const std::stop_callback on_stop(
      stop, [&] { boost::asio::post(loop, [&] { process->kill("interrupted"); }); });
  loop.run();

  if (stop.stop_requested()) {
    fail(ErrorKind::unavailable, "the daemon is stopping");
  }
  if (!failure.empty()) {
    const std::string printed = boost::trim_copy(output.text());
    fail(ErrorKind::unsupported, "{} failed: {}{}{}", title, failure, printed.empty() ? "" : ": ",
         printed);
  }
  return events;
}

}  // namespace benchd::server
