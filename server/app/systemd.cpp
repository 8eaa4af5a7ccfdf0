#include "server/app/systemd.h"

#include <spdlog/formatter.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <algorithm>
#include <boost/asio/local/datagram_protocol.hpp>
#include <cstdlib>
#include <sstream>

#include "common/os/process.h"

// Through systemd's documented protocols, since the release's toolchain has no libsystemd.
namespace benchd::server {
namespace {

// The variable alone is not enough: it is inherited by whatever a service starts.
bool standard_error_is_journal() {
  const char* stream = std::getenv("JOURNAL_STREAM");
  struct stat status{};
  return stream != nullptr && ::fstat(STDERR_FILENO, &status) == 0 &&
         stream == fmt::format("{}:{}", status.st_dev, status.st_ino);
}

// The journal takes each line for an entry, and its priority from a prefix.
class JournalLines final : public spdlog::formatter {
 public:
  void format(const spdlog::details::log_msg& entry, spdlog::memory_buf_t& out) override {
    // By spdlog's level, from trace to critical.
    constexpr std::string_view priorities = "776432";
    std::istringstream lines(std::string(entry.payload.begin(), entry.payload.end()));
    for (std::string line; std::getline(lines, line);) {
      fmt::format_to(std::back_inserter(out), "<{}>{}\n", priorities.at(entry.level), line);
    }
  }
  [[nodiscard]] std::unique_ptr<formatter> clone() const override {
    return std::make_unique<JournalLines>();
  }
};

bool notify_systemd(const std::string& state) {
  std::string path = environment_text("NOTIFY_SOCKET");
  if (path.empty()) {
    return false;
  }
  if (path.front() == '@') {
    path.front() = '\0';
  }
  const boost::asio::local::datagram_protocol::endpoint manager(path);
  const FileDescriptor socket(::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  return ::sendto(socket.get(), state.data(), state.size(), MSG_NOSIGNAL, manager.data(),
                  manager.size()) >= 0;
}

// 0 if this process has no watchdog.
std::uint64_t watchdog_limit_us() {
  const std::string watched = environment_text("WATCHDOG_PID");
  return watched.empty() || watched == std::to_string(::getpid())
             ? std::strtoull(environment_text("WATCHDOG_USEC").c_str(), nullptr, 10)
             : 0;
}

}  // namespace

void start_logging() {
  spdlog::set_default_logger(spdlog::stderr_logger_mt("benchd"));
  if (standard_error_is_journal()) {
    spdlog::set_formatter(std::make_unique<JournalLines>());
  } else {
    spdlog::set_pattern("%Y-%m-%d %H:%M:%S.%e %l: %v");
  }
}

Systemd::Systemd(Engine& engine) : engine_(engine), watchdog_(engine.loop) {
  if (!notify_systemd("READY=1")) {
    return;
  }
  if (const std::uint64_t limit_us = watchdog_limit_us(); limit_us > 0) {
    call_on(engine_.loop, [&] { feed_watchdog(std::chrono::microseconds(limit_us / 3)); });
  }
  follower_ = std::jthread([this] { follow_queue(); });
}

Systemd::~Systemd() {
  call_on(engine_.loop, [this] { watchdog_.clear(); });
}

void Systemd::reloading() { notify_systemd("RELOADING=1"); }

void Systemd::reloaded(const std::string& remark) {
  {
    const std::scoped_lock lock(mutex_);
    remark_ = remark.empty() ? "" : "; " + remark;
    // A line break would begin another of systemd's variables.
    std::ranges::replace(remark_, '\n', ' ');
  }
  report_status();
  notify_systemd("READY=1");
}

void Systemd::stopping() { notify_systemd("STOPPING=1"); }

// From the loop, so that a daemon whose loop is stuck gets restarted.
void Systemd::feed_watchdog(Duration interval) {
  notify_systemd("WATCHDOG=1");
  watchdog_.set(interval, [this, interval] { feed_watchdog(interval); });
}

void Systemd::follow_queue() {
  EventFeed::Subscription queue(engine_.feed, {EventFeed::any_job});
  do {
    report_status();
    // However fast the queue moves, it is counted only this often.
    std::this_thread::sleep_for(std::chrono::milliseconds(250));
  } while (!queue.take(longest_duration).closed);
}

void Systemd::report_status() {
  const std::scoped_lock lock(mutex_);
  const storage::JobStore& jobs = engine_.storage.jobs;
  try {
    const std::int64_t running = jobs.count_in_state(v1::JOB_STATE_RUNNING);
    const std::int64_t queued = jobs.count_in_state(v1::JOB_STATE_QUEUED);
    notify_systemd(running + queued == 0
                       ? "STATUS=Idle" + remark_
                       : fmt::format("STATUS={} running, {} queued{}", running, queued, remark_));
  } catch (const std::exception& error) {
    notify_systemd(fmt::format("STATUS={}", error.what()));
  }
}

}  // namespace benchd::server
