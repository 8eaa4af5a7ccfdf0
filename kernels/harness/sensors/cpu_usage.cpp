#include "kernels/harness/sensors/cpu_usage.h"

#include <fmt/core.h>
#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <cmath>
#include <ctime>
#include <fstream>
#include <sstream>
#include <thread>
#include <utility>

#include "kernels/harness/base/phase_timer.h"
#include "kernels/harness/sensors/system_files.h"

namespace benchd::sensors {
namespace {

// The unit of the times in /proc on every architecture.
constexpr double tick_s = 0.01;
// In CPUs, since one busy process holds up a kernel on any number of cores. It gets half a CPU
// beside a pinned thread; a machine's housekeeping takes a few hundredths.
constexpr double tolerated_foreign_cpus = 0.25;
// Enough to serve a job. More, as for a long export, slows a case as any other program would.
constexpr double excused_relative_cpus = 0.25;
// Of the time of the case's threads.
constexpr double tolerated_stolen_share = 0.05;
constexpr double shortest_window_s = 2 * tick_s;
constexpr double shortest_look_s = 0.2;
// So that a sweep of short cases does not spend its time looking.
constexpr double look_holds_s = 1;

// Each line's rounding has a standard deviation of at most half a tick.
double rounding_margin_s(std::size_t lines) {
  return 2 * tick_s * std::sqrt(static_cast<double>(lines));
}

std::optional<int> id_in(std::string_view name) {
  int id = 0;
  const auto [end, error] = std::from_chars(name.begin(), name.end(), id);
  return error == std::errc() && end == name.end() ? std::optional(id) : std::nullopt;
}

// "0,64" or "0-1".
void add_cpu_list(const std::string& list, std::set<unsigned>& cpus) {
  constexpr unsigned most_cpus = 8192;  // the kernel's own limit
  std::istringstream text(list);
  for (unsigned first = 0; text >> first; text.ignore()) {
    unsigned last = first;
    if (text.peek() == '-') {
      text.ignore() >> last;
    }
    for (unsigned cpu = first; cpu <= last && cpu < most_cpus; ++cpu) {
      cpus.insert(cpu);
    }
  }
}

// The kernel cuts names to 15 characters.
bool is_benchd_program(std::string_view name) {
  return name == "benchd" || name == "benchctl" || name == "benchd-supervis" ||
         name.starts_with("benchd-worker");
}

// From "PID (NAME) STATE ...", with the children that it has reaped. Nothing for a stranger.
std::optional<double> benchd_cpu_s(const std::string& status) {
  const std::size_t open = status.find('(');
  const std::size_t close = status.rfind(')');
  if (close == std::string::npos || !is_benchd_program(status.substr(open + 1, close - open - 1))) {
    return std::nullopt;
  }
  std::istringstream fields(status.substr(close + 1));
  constexpr int fields_before_times = 11;
  std::string skipped;
  for (int i = 0; i < fields_before_times; ++i) {
    fields >> skipped;
  }
  std::array<double, 4> ticks{};
  fields >> ticks[0] >> ticks[1] >> ticks[2] >> ticks[3];
  return tick_s * (ticks[0] + ticks[1] + ticks[2] + ticks[3]);
}

double own_cpu_seconds() {
  timespec time{};
  // The process's clock leaves out what its running threads have used since the last tick, unless
  // their own clocks are read first. This is how the kernel numbers those.
  for (const std::filesystem::path& task : entries_of("/proc/self/task", "")) {
    const auto thread = static_cast<unsigned>(id_in(task.filename().native()).value_or(0));
    clock_gettime(static_cast<clockid_t>((~thread << 3U) | 6U), &time);
  }
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
  rusage children{};
  getrusage(RUSAGE_CHILDREN, &children);
  return static_cast<double>(time.tv_sec + children.ru_utime.tv_sec + children.ru_stime.tv_sec) +
         1e-9 * static_cast<double>(time.tv_nsec) +
         1e-6 * static_cast<double>(children.ru_utime.tv_usec + children.ru_stime.tv_usec);
}

}  // namespace

ProcessClocks ProcessClocks::real() {
  return {
      .wall_s = harness::steady_seconds, .own_cpu_s = own_cpu_seconds, .sleep = [](double seconds) {
        std::this_thread::sleep_for(std::chrono::duration<double>(seconds));
      }};
}

CpuUsage::CpuUsage(Roots roots, ProcessClocks clocks)
    : roots_(std::move(roots)), clocks_(std::move(clocks)) {
  // This process has a finer clock. Its id there differs from getpid()'s in another namespace.
  std::error_code ignored;
  if (const auto self = id_in(read_symlink(roots_.proc / "self", ignored).native())) {
    strangers_.insert(*self);
  }
}

void CpuUsage::begin(std::span<const unsigned> cpus) {
  threads_ = cpus.size();
  cpus_ = {cpus.begin(), cpus.end()};
  for (const unsigned cpu : cpus) {
    add_cpu_list(
        first_line_of(roots_.sys /
                      fmt::format("devices/system/cpu/cpu{}/topology/thread_siblings_list", cpu)),
        cpus_);
  }
  start_window();
}

std::optional<CpuContention> CpuUsage::end() {
  const auto used = usage();
  if (!used || used->window_s < shortest_window_s) {
    return std::nullopt;
  }
  const double offered_s = used->window_s * static_cast<double>(cpus_.size());
  const double tolerated_s = tolerated_foreign_cpus * used->window_s;
  const bool stolen = used->stolen_s - used->margin_s >
                      tolerated_stolen_share * used->window_s * static_cast<double>(threads_);
  return CpuContention{.foreign_share = std::clamp(used->foreign_s / offered_s, 0.0, 1.0),
                       .stolen_share = std::clamp(used->stolen_s / offered_s, 0.0, 1.0),
                       .contended = stolen || used->foreign_s - used->margin_s > tolerated_s ||
                                    (used->foreign_s > tolerated_s && was_recently_busy())};
}

bool CpuUsage::is_busy(std::span<const unsigned> cpus) {
  begin(cpus);
  return look();
}

bool CpuUsage::was_recently_busy() {
  if (!last_look_ || last_look_->cpus != cpus_ ||
      clocks_.wall_s() - last_look_->end_s > look_holds_s) {
    const bool busy = look();
    last_look_ = {.cpus = cpus_, .end_s = clocks_.wall_s(), .busy = busy};
  }
  return last_look_->busy;
}

bool CpuUsage::look() {
  start_window();
  if (!start_) {
    return false;
  }
  clocks_.sleep(std::max(shortest_look_s, 4 * rounding_margin_s(start_->lines)));
  const auto used = usage();
  return used && used->foreign_s - used->margin_s > tolerated_foreign_cpus * used->window_s;
}

void CpuUsage::start_window() {
  relatives_at_start_ = read_relatives();
  start_ = read_account();
}

std::optional<CpuUsage::Usage> CpuUsage::usage() {
  const auto now = read_account();
  if (!start_ || !now || now->wall_s <= start_->wall_s) {
    return std::nullopt;
  }
  const Account start = *start_;
  double relatives_s = 0;
  for (const auto& [pid, cpu_s] : read_relatives()) {
    relatives_s += cpu_s - relatives_at_start_[pid];
  }
  const double window_s = now->wall_s - start.wall_s;
  const double ours_s =
      now->own_s - start.own_s + std::min(relatives_s, excused_relative_cpus * window_s);
  const double stolen_s = now->stolen_s - start.stolen_s;
  return Usage{.window_s = window_s,
               .foreign_s = window_s * static_cast<double>(cpus_.size()) -
                            (now->unused_s - start.unused_s) - stolen_s - ours_s,
               .stolen_s = stolen_s,
               .margin_s = rounding_margin_s(now->lines)};
}

// Idle time is exact up to its rounding, whereas user and system time are only sampled.
std::optional<CpuUsage::Account> CpuUsage::read_account() const {
  Account of_chosen{.own_s = clocks_.own_cpu_s()};
  std::ifstream table(roots_.proc / "stat");
  table.peek();  // the kernel writes all of it now
  of_chosen.wall_s = clocks_.wall_s();
  Account of_all = of_chosen;
  std::size_t listed = 0;
  for (std::string line; std::getline(table, line) && line.starts_with("cpu");) {
    std::istringstream fields(line);
    std::string name;
    fields >> name;
    std::array<double, 8> ticks{};
    std::ranges::for_each(ticks, [&](double& count) { fields >> count; });
    const auto [user, nice, system, idle, io_wait, irq, soft_irq, steal] = ticks;
    const auto cpu = id_in(std::string_view(name).substr(3));
    listed += cpu ? 1 : 0;
    if (!cpu || cpus_.contains(static_cast<unsigned>(*cpu))) {
      Account& sum = cpu ? of_chosen : of_all;
      sum.unused_s += tick_s * (idle + io_wait + irq + soft_irq);
      sum.stolen_s += tick_s * steal;
      ++sum.lines;
    }
  }
  // Some sandboxes show only zeros, or other CPUs than the process runs on.
  if (of_all.unused_s == 0 || of_chosen.lines != cpus_.size()) {
    return std::nullopt;
  }
  return listed == cpus_.size() ? of_all : of_chosen;
}

std::map<int, double> CpuUsage::read_relatives() {
  std::map<int, double> cpu_s;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(roots_.proc, ignored)) {
    const auto pid = id_in(entry.path().filename().native());
    if (!pid || strangers_.contains(*pid)) {
      continue;
    }
    if (const auto used_s = benchd_cpu_s(first_line_of(entry.path() / "stat"))) {
      cpu_s[*pid] = *used_s;
    } else {
      strangers_.insert(*pid);
    }
  }
  return cpu_s;
}

}  // namespace benchd::sensors
