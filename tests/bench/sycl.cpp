#include <fmt/core.h>

#include "common/model/statistics.h"
#include "tests/bench/contest.h"
#include "tests/bench/groups.h"
#include "tests/bench/report.h"

namespace benchd::bench {
namespace {

struct SyclRow {
  std::string name;
  std::string metric;
  std::string unit;
  test::CaseRequest request;
  std::optional<double> target;
};

// The two back ends take turns, so that their ratio survives a busy machine.
void race_sycl(const std::string& workload, const std::vector<SyclRow>& rows) {
  const auto sycl = Contest::open(workload, test::sycl_cpu);
  const auto cpu = sycl ? Contest::open(workload, test::native_cpu) : std::nullopt;
  if (!sycl || !cpu) {
    return;
  }
  for (const SyclRow& row : rows) {
    std::vector<double> ours;
    std::vector<double> native;
    for (int round = 0; round < 5; ++round) {
      ours.push_back(sycl->medians(row.metric, {{"tuned", row.request}}, 1)[0] / 1e9);
      native.push_back(cpu->medians(row.metric, {{"tuned", row.request}}, 1)[0] / 1e9);
    }
    const double rate = summarise(ours).median;
    const double native_rate = summarise(native).median;
    print_figure(row.name + " through SYCL", rate, row.unit);
    print_at_least(fmt::format("{} over the cpu back end's {:.1f}", row.name, native_rate),
                   rate / native_rate, row.target, "x");
  }
}

}  // namespace

void bench_sycl() {
  const auto mix = [](const char* precision, const char* iterations) {
    return test::CaseRequest{{{"precision", precision}, {"iterations", iterations}}};
  };
  race_sycl("mixbench", {{"fp32", "flops_per_s", "GFLOP/s", mix("fp32", "1024"), 0.7},
                         {"fp64", "flops_per_s", "GFLOP/s", mix("fp64", "1024")},
                         {"memory", "bytes_per_s", "GB/s", mix("fp32", "0")}});
  const test::CaseRequest bodies{{{"n", "16384"}, {"steps", "3"}, {"max-time", "0.5"}}};
  race_sycl("nbody", {{"fp32", "interactions_per_s", "G/s", bodies}});
}

}  // namespace benchd::bench
