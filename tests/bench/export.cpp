#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <stdexcept>
#include <thread>

#include "common/error.h"
#include "tests/bench/groups.h"
#include "tests/bench/report.h"
#include "tests/bench/synthetic_lab.h"
#include "tests/e2e/support/daemon.h"

namespace benchd::bench {
namespace {

void bench_export_format(e2e::Daemon& daemon, const std::string& format, std::size_t count) {
  using namespace std::chrono_literals;
  const auto start = std::chrono::steady_clock::now();
  // `exec` makes the process that is watched benchctl itself.
  e2e::Process benchctl(
      {.words = {"sh", "-c", R"(exec "$0" "$@" >/dev/null)", e2e::installed("bin/benchctl"),
                 "--server", daemon.address(), "export", "--format", format}});
  std::size_t peak_bytes = 0;
  while (!benchctl.has_exited()) {
    try {
      peak_bytes = std::max(peak_bytes, e2e::peak_resident_bytes(benchctl.pid()));
    } catch (const std::invalid_argument&) {
      continue;  // it is just exiting
    }
    std::this_thread::sleep_for(100ms);
  }
  const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
  if (const e2e::Outcome outcome = benchctl.wait(); outcome.status != 0) {
    fail(ErrorKind::internal, "benchctl failed: {}", outcome.err);
  }
  print_at_most(format + ": benchctl's peak memory", static_cast<double>(peak_bytes) / 1e6, 100,
                "MB");
  print_figure(format + ": rate", static_cast<double>(count) / took.count(), "results/s");
}

}  // namespace

void bench_export() {
  std::size_t count = 0;
  for (int node = 0; node < lab_node_count; ++node) {
    count += lab_results(node, 0).size() * static_cast<std::size_t>(lab_night_count());
  }
  e2e::Daemon daemon({.initial_state = lab_state_directory()});
  print_heading(fmt::format("export of {} results", count));
  for (const char* format : {"jsonl", "csv", "markdown", "gbench"}) {
    bench_export_format(daemon, format, count);
  }
  print_at_most("the daemon's peak memory",
                static_cast<double>(e2e::peak_resident_bytes(daemon.pid())) / 1e6, 100, "MB");
}

}  // namespace benchd::bench
