#include "common/model/statistics.h"
#include "tests/bench/contest.h"
#include "tests/bench/groups.h"
#include "tests/bench/report.h"

namespace benchd::bench {
namespace {

double rate_of(const Contest& contest, const std::string& metric,
               const test::CaseRequest& request) {
  return contest.results("tuned", request).at(0).metrics().at(metric);
}

}  // namespace

void bench_memtest() {
  for (const test::Place& place : {test::cuda_gpu, test::opencl_gpu}) {
    if (const auto gpu = Contest::open("memtest", place)) {
      const v1::Result result = gpu->results("tuned", {}).at(0);
      print_at_least("bandwidth", result.metrics().at("bytes_per_s") / 1e9,
                     place.backend == "cuda" ? gpu->on_h100(2900) : std::nullopt, "GB/s");
      print_figure("memory tested", result.outputs().at("tested_bytes") / 0x1p30, "GiB");
      print_figure("one pass", 1e3 * result.timing().median_s(), "ms");
    }
  }
  const auto ceiling = Contest::open("mixbench", test::native_cpu);
  const auto cpu = Contest::open("memtest", test::native_cpu);
  if (!cpu || !ceiling) {
    return;
  }
  std::vector<double> shares(3);
  for (double& share : shares) {
    share = 100 * rate_of(*cpu, "bytes_per_s", {{{"bytes", "1GiB"}}}) /
            rate_of(*ceiling, "bytes_per_s",
                    {{{"precision", "fp32"}, {"iterations", "0"}, {"buffer-size", "1GiB"}}});
  }
  print_at_least("of mixbench's bandwidth", summarise(shares).median, 85, "%");
}

void bench_burn() {
  for (const test::Place& place : {test::cuda_gpu, test::opencl_gpu, test::native_cpu}) {
    if (const auto contest = Contest::open("burn", place)) {
      const v1::Result result =
          contest->results("tuned", {{{"duration", "15"}, {"pulse", "off"}}}).at(0);
      print_figure("hottest unit", result.metrics().at("flops_per_s") / 1e9, "GFLOP/s");
      if (result.telemetry().has_power_w()) {
        print_at_least("mean power", result.telemetry().power_w(),
                       place.backend == "cuda" ? contest->on_h100(690) : std::nullopt, "W");
      } else {
        print_skipped("power", "this device has no gauge that may be read");
      }
    }
  }
}

}  // namespace benchd::bench
