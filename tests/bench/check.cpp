#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <utility>

#include "benchd/v1/check.pb.h"
#include "common/error.h"
#include "common/model/json.h"
#include "tests/bench/groups.h"
#include "tests/bench/report.h"
#include "tests/bench/synthetic_lab.h"
#include "tests/e2e/support/daemon.h"
#include "tests/server/analysis/histories.h"

namespace benchd::bench {
namespace {

constexpr const char* short_suite = R"(name = "short"
[[entry]]
workload = "mixbench"
params = { precision = "fp32", iterations = [0, 64], buffer-size = "32MiB", max-time = "200ms" }
[[entry]]
workload = "nbody"
params = { n = 4096, steps = 10, max-time = "200ms" }
[[entry]]
workload = "gemm"
params = { size = 512, max-time = "200ms" }
[[entry]]
workload = "spmv"
params = { matrix = "poisson", grid = 40, max-time = "200ms" }
[[entry]]
workload = "bem"
params = { kind = "boundary", operator = "laplace_single_layer", level = 3, max-time = "200ms" }
)";

v1::CheckHealthResponse verdicts_of(const e2e::Daemon& daemon, const e2e::Words& flags = {}) {
  using e2e::operator+;
  const e2e::Outcome outcome = daemon.benchctl(e2e::Words{"check", "--format", "json"} + flags);
  if (outcome.status != 0 && outcome.status != 4) {
    fail(ErrorKind::internal, "benchctl check failed: {}", outcome.err);
  }
  v1::CheckHealthResponse response;
  parse_json(outcome.out, response);
  return response;
}

std::ptrdiff_t count_findings(const v1::CheckHealthResponse& response) {
  return std::ranges::count(response.devices(), true, &v1::DeviceVerdict::needs_attention);
}

void time_check(const e2e::Daemon& daemon, const std::string& what, const e2e::Words& words) {
  double slowest_s = 0;
  for (int round = 0; round < 5; ++round) {
    const auto start = std::chrono::steady_clock::now();
    daemon.benchctl(words);
    slowest_s = std::max(
        slowest_s, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  print_at_most(what + ", slowest of 5", slowest_s, 1, "s");
}

template <typename Trial>
double percent_of_trials(int trials, const Trial& trial) {
  double sum = 0;
  for (int i = 0; i < trials; ++i) {
    sum += static_cast<double>(trial());
  }
  return 100 * sum / trials;
}

}  // namespace

void bench_check() {
  print_heading(
      fmt::format("check on {} nights of a lab of {} nodes", lab_night_count(), lab_node_count));
  e2e::Daemon daemon({.initial_state = lab_state_directory()});
  const v1::CheckHealthResponse response = verdicts_of(daemon);
  // The sick GPU needs some nights to show.
  if (lab_night_count() >= 95 &&
      (count_findings(response) != 1 || response.devices(0).node() != lab_node_name(42) ||
       response.devices(0).device().name() != "gpu:1")) {
    fail(ErrorKind::internal, "check names {} devices, and not the one sick GPU alone",
         count_findings(response));
  }
  time_check(daemon, fmt::format("benchctl check, {} devices", response.devices_size()), {"check"});
  time_check(daemon, "the same with --verbose", {"check", "--verbose"});
  time_check(daemon, "the same with --suite", {"check", "--suite", "nightly"});
  print_figure("the daemon's peak memory",
               static_cast<double>(e2e::peak_resident_bytes(daemon.pid())) / 1e6, "MB");
}

void bench_check_synthetic() {
  using server::Tails;
  for (const auto& [tails, name] :
       {std::pair(Tails::gaussian, "Gaussian"), std::pair(Tails::student, "Student's t"),
        std::pair(Tails::slow_spikes, "Gaussian with slow spikes")}) {
    print_heading(fmt::format("check on synthetic histories with 2% noise: {}", name));
    server::RunNoise noise(tails, 2026);
    print_at_most("false alarms in 1,000 checks of 1,000 series",
                  percent_of_trials(1000, [&] { return raises_false_alarm(noise); }), 1, "%");
    print_figure("10% steps found after 5 runs",
                 percent_of_trials(20, [&] { return share_of_steps_found(noise, 5); }), "%");
    print_at_least("10% steps found after 10 runs",
                   percent_of_trials(20, [&] { return share_of_steps_found(noise, 10); }), 95, "%");
    print_at_least("one GPU in 8, 10% slow in 10 series, found from 3 runs",
                   percent_of_trials(1000, [&] { return finds_slow_device(noise); }), 95, "%");
  }
}

void bench_check_unchanged() {
  constexpr int runs = 30;
  print_heading(fmt::format("a check after each of {} unchanged runs of a short suite", runs));
  const e2e::TemporaryDirectory scratch;
  const std::string suite = e2e::write_file(scratch / "short.toml", short_suite);
  const e2e::Daemon daemon;
  double alarms = 0;
  double undecided = 0;
  double results = 0;
  double contended = 0;
  for (int run = 1; run <= runs; ++run) {
    const e2e::Reply reply = daemon.ask({"submit", "--suite", suite});
    if (reply.status != 0) {
      fail(ErrorKind::internal, "the suite failed: {}", reply.err);
    }
    for (const v1::Result& result : reply.results) {
      ++results;
      contended += static_cast<double>(std::ranges::count(result.flags(), "contended"));
    }
    const v1::CheckHealthResponse response = verdicts_of(daemon);
    alarms += count_findings(response) > 0 ? 1 : 0;
    // The first two are bound to be.
    undecided += run > 2 && response.devices(0).verdict() == v1::VERDICT_INCONCLUSIVE ? 1 : 0;
  }
  print_figure("false alarms", alarms, "checks");
  print_figure("inconclusive, from the third run on", undecided, "checks");
  print_figure("results left out as contended", 100 * contended / results, "%");
}

}  // namespace benchd::bench
