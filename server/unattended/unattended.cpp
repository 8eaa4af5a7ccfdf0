#include "server/unattended/unattended.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "common/text/units.h"
#include "server/base/clock.h"
#include "server/unattended/notifier.h"
#include "server/unattended/scheduled_run.h"
#include "server/unattended/settings.h"

namespace benchd::server {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr Duration tick = 1s;
// Findings with one cause come in over the time that a suite takes, so they are gathered while
// jobs run, for this long at most. Verdicts that depend on age are also looked at this often.
constexpr Duration longest_gathering = 10min;
constexpr Duration longest_retry_pause = 10min;
// Watching is to take a hundredth of one core at most.
constexpr int pause_per_cost = 100;

// A thread goes on, whatever a full disk or a bad file does to one round.
void try_to(const char* what, const std::stop_token& stop, const std::function<void()>& work) {
  try {
    work();
  } catch (const std::exception& error) {
    if (!stop.stop_requested()) {
      spdlog::error("could not {}: {}", what, error.what());
    }
  }
}

}  // namespace

Unattended::Unattended(Service& service, storage::MemoStore& memos, Config config)
    : service_(service), memos_(memos), config_(std::move(config)) {
  if (config_.schedules.empty() && config_.recipients.empty()) {
    return;
  }
  for (const Schedule& schedule : config_.schedules) {
    threads_.emplace_back(std::bind_front(&Unattended::keep_schedule, this, schedule));
  }
  for (const Recipient& recipient : config_.recipients) {
    threads_.emplace_back(std::bind_front(&Unattended::keep_delivering, this, recipient));
  }
  threads_.emplace_back(std::bind_front(&Unattended::watch_verdicts, this));
}

void Unattended::stop() {
  for (std::jthread& thread : threads_) {
    thread.request_stop();
  }
}

void Unattended::keep_schedule(const Schedule& schedule, const std::stop_token& stop) {
  const std::string memo = "schedule/" + schedule.identity;
  std::time_t handled = 0;
  const auto run_if_due = [&] {
    const std::time_t now = std::time(nullptr);
    const std::time_t due = last_due(schedule, now);
    if (std::exchange(handled, due) == due) {
      return;
    }
    const Duration left = schedule.start_within - std::chrono::seconds(now - due);
    // A clock that is set back repeats no run. One that was days ahead was simply wrong.
    const double ahead_s =
        parse_number(memos_.beginning_with(memo)[memo]).value_or(0) - static_cast<double>(due);
    if (left <= 0s || (ahead_s >= 0 && ahead_s < 86400)) {
      return;
    }
    memos_.apply({{memo, std::to_string(due)}});
    // A node that never answers must not hold up the next run.
    run_on_schedule(service_, schedule, left, [&] {
      return sleep_unless_stopped(tick / 4, stop) && last_due(schedule, std::time(nullptr)) == due;
    });
  };
  do {
    ++running_schedules_;
    try_to("run a scheduled suite", stop, run_if_due);
    --running_schedules_;
    // The wall clock may jump, so it is read again at each of its minutes.
  } while (sleep_unless_stopped(std::chrono::seconds(60 - std::time(nullptr) % 60), stop));
}

void Unattended::watch_verdicts(const std::stop_token& stop) {
  try_to("tidy the notifications", stop, [&] { drop_other_outboxes(config_.recipients, memos_); });
  v1::CheckHealthRequest request;
  if (config_.notify_max_age) {
    request.set_max_age_s(std::chrono::duration<double>(*config_.notify_max_age).count());
  }
  std::string seen_version;
  Clock::time_point looked_at = Clock::now();
  Clock::time_point idle_at = looked_at;
  for (Duration cost{}; sleep_unless_stopped(std::max(tick, pause_per_cost * cost), stop);) {
    const Clock::time_point now = Clock::now();
    try_to("look at the verdicts", stop, [&] {
      const bool is_busy = running_schedules_ > 0 || service_.count_jobs(v1::JOB_STATE_RUNNING) > 0;
      if (is_busy && now < idle_at + longest_gathering) {
        return;
      }
      idle_at = now;
      const std::string version = service_.verdicts_version();
      if (version != seen_version ||
          (request.has_max_age_s() && now >= looked_at + longest_gathering)) {
        note_changes(service_.check_health(request), config_.node_name, config_.recipients, memos_);
        seen_version = version;
        looked_at = now;
        ++looks_;
      }
    });
    // The first look also waits for the devices to be probed.
    cost = std::min<Duration>(Clock::now() - now, looks_ <= 2 ? 10ms : 3s);
  }
}

void Unattended::keep_delivering(const Recipient& recipient, const std::stop_token& stop) {
  unsigned delivered_up_to = 0;
  for (Duration pause = tick / 4; sleep_unless_stopped(pause, stop);) {
    const unsigned looks = looks_;
    if (looks != delivered_up_to) {
      try_to("deliver a notification", stop, [&] {
        delivered_up_to = empty_outbox(recipient, memos_, stop) ? looks : delivered_up_to;
      });
    }
    pause = looks == delivered_up_to ? tick : std::min(2 * pause, longest_retry_pause);
  }
}

}  // namespace benchd::server
