#include <algorithm>
#include <cmath>
#include <future>
#include <vector>

#include "common/model/statistics.h"
#include "tests/bench/contest.h"
#include "tests/bench/groups.h"
#include "tests/bench/report.h"
#include "tests/e2e/support/process.h"

namespace benchd::bench {
namespace {

v1::Result run_tuned(const Contest& contest, const test::CaseRequest& request) {
  return contest.results("tuned", request).at(0);
}

// Cases with and without sensors take turns in one worker, since workers differ by far more than is
// sought. Each pair gives a ratio, and their order alternates.
void weigh_sampling(const test::Place& place, const std::string& name, test::CaseRequest request,
                    std::size_t pairs) {
  request.params.insert({{"target-error", "0"}, {"max-time", "0.25"}});
  std::vector<test::CaseRequest> requests(2 * pairs, request);
  for (std::size_t index = 0; index < requests.size(); ++index) {
    requests[index].params["sensors"] = (index + 1) % 4 < 2 ? "on" : "off";
  }
  const auto outcomes = test::find_targets(place).at(0).run("nbody", {"tuned"}, requests);
  std::vector<double> changes;
  for (std::size_t first = 0; first < requests.size(); first += 2) {
    const v1::Result& one = outcomes.at(first).result;
    const double ratio =
        one.timing().median_s() / outcomes.at(first + 1).result.timing().median_s();
    changes.push_back(100 * ((one.has_telemetry() ? ratio : 1 / ratio) - 1));
  }
  const Summary summary = summarise(changes);
  print_at_most(name + ", moved by sampling", std::abs(summary.median), 0.5, "%");
  if (const auto& interval = summary.median_ci95) {
    print_figure(name + ", half the 95% interval of that", (interval->high - interval->low) / 2,
                 "%");
  }
}

double percent_contended(const Contest& contest, const test::CaseRequest& request, int runs) {
  double flagged = 0;
  for (int run = 0; run < runs; ++run) {
    const v1::Result result = run_tuned(contest, request);
    flagged += static_cast<double>(std::ranges::count(result.flags(), "contended"));
  }
  return 100 * flagged / runs;
}

void weigh_energy(const Contest& contest, test::CaseRequest request) {
  request.params["energy"] = "true";
  const v1::Telemetry seen = run_tuned(contest, request).telemetry();
  if (!seen.has_energy_j()) {
    print_skipped("energy", "this device has no energy counter that may be read");
    return;
  }
  print_figure("mean power", seen.power_w(), "W");
  print_figure("work per joule", seen.work_per_j() / 1e9, "G/J");
}

void weigh_soak() {
  const test::WorkerTarget cuda = test::find_targets(test::cuda_gpu).at(0);
  if (std::ranges::count(cuda.variants("gemm"), "cublas") == 0) {
    print_skipped("soak", "cuBLAS is missing");
    return;
  }
  const test::CaseRequest request{{{"size", "8192"}, {"precision", "bf16"}, {"duration", "8"}}};
  const v1::Result result = cuda.run("gemm", {"cublas"}, {request}).at(0).result;
  const auto launches = static_cast<double>(result.validation().launches().checked());
  print_figure("bf16 soak, checked launches", launches / result.telemetry().window_s(), "/s");
  print_at_least("bf16 soak, mean power", result.telemetry().power_w(), 680, "W");
}

// The rival is another worker, which soaks through CUDA.
void weigh_rival(const Contest& contest, const Contest& cuda, const test::CaseRequest& request) {
  print_at_most("contended, of 3 runs alone", percent_contended(contest, request, 3), 0, "%");
  test::CaseRequest long_request = request;
  long_request.params["duration"] = "3";
  auto rival = std::async(std::launch::async, [&] { return run_tuned(cuda, long_request); });
  print_at_least("contended, beside a second CUDA process",
                 percent_contended(contest, long_request, 1), 100, "%");
  rival.get();
}

}  // namespace

void bench_telemetry_cpu() {
  const auto cpu = Contest::open("nbody", test::native_cpu);
  if (!cpu) {
    return;
  }
  // The sensors' thread shares the first core with the kernel.
  weigh_sampling(test::native_cpu, "N = 1024, one thread",
                 {{{"n", "1024"}, {"steps", "10"}, {"threads", "1"}}}, 40);
  weigh_sampling(test::native_cpu, "N = 4096, all cores", {{{"n", "4096"}, {"steps", "10"}}}, 70);
  const test::CaseRequest brief{{{"n", "2048"}, {"steps", "10"}, {"max-time", "0.1"}}};
  print_at_most("contended, of 30 short runs alone", percent_contended(*cpu, brief, 30), 0, "%");
  const e2e::Process busy({.words = {"sh", "-c", "while :; do :; done"}});
  print_at_least("contended, of 10 beside one busy process", percent_contended(*cpu, brief, 10),
                 100, "%");
}

void bench_telemetry_gpu() {
  const test::CaseRequest request{{{"n", "32768"}, {"steps", "10"}}};
  const auto cuda = Contest::open("nbody", test::cuda_gpu);
  if (cuda) {
    weigh_sampling(test::cuda_gpu, "N = 32768", request, 10);
    // Here the launches are the limit, and a query that held the driver up would show.
    weigh_sampling(test::cuda_gpu, "N = 1024", {{{"n", "1024"}, {"steps", "1000"}}}, 40);
    weigh_energy(*cuda, request);
    weigh_soak();
    weigh_rival(*cuda, *cuda, request);
  }
  if (const auto opencl = Contest::open("nbody", test::opencl_gpu); opencl && cuda) {
    weigh_energy(*opencl, request);
    weigh_rival(*opencl, *cuda, request);
  }
}

}  // namespace benchd::bench
