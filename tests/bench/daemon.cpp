#include "tests/e2e/support/daemon.h"

#include <fmt/core.h>

#include <thread>

#include "client/connection/client.h"
#include "common/error.h"
#include "common/model/statistics.h"
#include "tests/bench/groups.h"
#include "tests/bench/report.h"

namespace benchd::bench {
namespace {

using Clock = std::chrono::steady_clock;

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

// From starting the daemon until benchctl has printed the result.
void bench_first_command() {
  const auto start = Clock::now();
  const e2e::Daemon daemon;
  const e2e::Reply reply = daemon.ask({"submit", "nbody", "--n", "16384"});
  const double elapsed_s = seconds_since(start);
  if (reply.status != 0) {
    fail(ErrorKind::internal, "benchctl failed: {}", reply.err);
  }
  const v1::DeviceRef& device = reply.results.at(0).device();
  std::optional<double> target_s;
  if (device.model().find("H100") != std::string::npos) {
    target_s = 3;
  } else if (device.name() == "cpu") {
    target_s = 10;
  }
  print_at_most("submit nbody --n 16384 on " + device.name() + ", with the daemon's start",
                elapsed_s, target_s, "s");
}

void bench_first_event(const e2e::Daemon& daemon) {
  const auto quiet = [](const std::string&) {};
  client::Client client(client::choose_server(daemon.address(), quiet), quiet);
  client.list_devices();  // waits until the daemon has probed them

  std::vector<double> latencies_ms;
  for (int round = 0; round < 15; ++round) {
    v1::SubmitJobsRequest request;
    request.set_request_id(std::to_string(round));
    request.mutable_spec()->set_workload("nbody");
    (*request.mutable_spec()->mutable_params())["n"].add_values("64");
    (*request.mutable_spec()->mutable_params())["max-time"].add_values("0");
    const auto start = Clock::now();
    client.watch_jobs({client.submit_jobs(request).jobs(0).id()}, [&](const v1::JobEvent& event) {
      if (event.sequence() == 1) {
        latencies_ms.push_back(1e3 * seconds_since(start));
      }
    });
  }
  print_at_most("submit to first event, median of 15", summarise(latencies_ms).median, 50, "ms");
}

void bench_idle_daemon(e2e::Daemon& daemon) {
  const auto cpu_time_ms = [pid = daemon.pid()] {
    clockid_t clock = 0;
    timespec time{};
    if (clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &time) != 0) {
      fail(ErrorKind::internal, "cannot read the daemon's CPU time");
    }
    return 1e3 * static_cast<double>(time.tv_sec) + 1e-6 * static_cast<double>(time.tv_nsec);
  };
  std::this_thread::sleep_for(std::chrono::seconds(1));
  const double before_ms = cpu_time_ms();
  std::this_thread::sleep_for(std::chrono::seconds(3));
  print_figure("CPU time of the idle daemon, each second", (cpu_time_ms() - before_ms) / 3, "ms");
  print_at_most("the daemon's peak memory, after those jobs",
                static_cast<double>(e2e::peak_resident_bytes(daemon.pid())) / 1e6, 40, "MB");
}

}  // namespace

void bench_daemon() {
  print_heading("the daemon");
  bench_first_command();
  e2e::Daemon daemon;
  bench_first_event(daemon);
  bench_idle_daemon(daemon);
}

}  // namespace benchd::bench
