#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <span>

#include "kernels/harness/sensors/sensors.h"

namespace benchd::sensors {

// Who else had a case's cores.
struct CpuContention {
  // Of the cores' time, from 0 to 1.
  double foreign_share = 0;
  double stolen_share = 0;
  bool contended = false;
};

// This process's view of time.
struct ProcessClocks {
  std::function<double()> wall_s;
  // Of all its threads, and of its children that have ended.
  std::function<double()> own_cpu_s;
  std::function<void(double seconds)> sleep;

  static ProcessClocks real();
};

// Finds others' use of some cores by elimination: their time, less idleness, interrupts, steal,
// this process and benchd's other programs. That also sees the processes of other containers.
class CpuUsage {
 public:
  CpuUsage(Roots roots, ProcessClocks clocks);

  // The other threads of those logical CPUs' cores are watched too.
  void begin(std::span<const unsigned> cpus);
  // Nothing where the kernel keeps no such account, or for a window of under two of its ticks.
  // Where rounding leaves doubt, it may wait a moment to look again.
  std::optional<CpuContention> end();
  // Watches for a moment from now on.
  bool is_busy(std::span<const unsigned> cpus);

 private:
  struct Account {
    double wall_s = 0;
    double own_s = 0;
    // Idle, or serving interrupts.
    double unused_s = 0;
    double stolen_s = 0;
    // Of the lines of /proc/stat that went into it. Each is rounded to a tick.
    std::size_t lines = 0;
  };
  struct Usage {
    double window_s;
    double foreign_s;
    double stolen_s;
    // By how much rounding may have moved either.
    double margin_s;
  };
  struct Look {
    std::set<unsigned> cpus;
    double end_s;
    bool busy;
  };

  void start_window();
  [[nodiscard]] std::optional<Account> read_account() const;
  std::map<int, double> read_relatives();
  std::optional<Usage> usage();
  bool was_recently_busy();
  bool look();

  Roots roots_;
  ProcessClocks clocks_;
  std::size_t threads_ = 0;
  std::set<unsigned> cpus_;
  std::optional<Account> start_;
  // The CPU time of benchd's other processes, by id.
  std::map<int, double> relatives_at_start_;
  std::set<int> strangers_;
  std::optional<Look> last_look_;
};

}  // namespace benchd::sensors
