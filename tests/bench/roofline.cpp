#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <sstream>

#include "common/error.h"
#include "kernels/harness/base/phase_timer.h"
#include "tests/bench/contest.h"
#include "tests/bench/groups.h"
#include "tests/bench/report.h"

namespace benchd::bench {
namespace {

// In 10^9 a second, by precision or "memory".
using Ceilings = std::map<std::string, double>;

// Each is the best over clpeak's vector widths. Empty if it is not installed, or lacks the device.
Ceilings run_clpeak(const test::Place& place, const std::string& tests) {
  const auto targets = test::find_targets(place);
  constexpr int most_platforms = 8;
  std::istringstream output;
  for (int platform = 0; !targets.empty() && platform < most_platforms; ++platform) {
    const v1::WorkerDevice& device = targets.front().device();
    // Asked for a device that is not there, it only names the platform.
    if (output_of(fmt::format("clpeak -p {} -d 999", platform)).find(device.backend().platform()) !=
        std::string::npos) {
      output.str(output_of(fmt::format("clpeak -p {} -d {} --use-event-timer {}", platform,
                                       device.locator(), tests)));
      break;
    }
  }
  const std::map<std::string, std::string> sections{{"Global", "memory"},
                                                    {"Single-precision", "fp32"},
                                                    {"Double-precision", "fp64"},
                                                    {"Integer", "int32"}};
  Ceilings best;
  std::string section;
  for (std::string line; std::getline(output, line);) {
    std::istringstream words(line);
    std::string first;
    std::string colon;
    double figure = 0;
    if (words >> first && sections.contains(first)) {
      section = sections.at(first);
    } else if (!section.empty() && words >> colon >> figure) {
      best[section] = std::max(best[section], figure);
    }
  }
  return best;
}

test::CaseRequest ceiling_case(const std::string& name) {
  const bool is_memory = name == "memory";
  return {{{"precision", is_memory ? "fp32" : name}, {"iterations", is_memory ? "0" : "1024"}}};
}

Ceilings measure_ceilings(const Contest& contest, const std::vector<std::string>& names,
                          const Ceilings& h100_targets = {}) {
  Ceilings ceilings;
  for (const std::string& name : names) {
    const bool is_memory = name == "memory";
    const char* metric = is_memory ? "bytes_per_s" : "flops_per_s";
    ceilings[name] = contest.medians(metric, {{"tuned", ceiling_case(name)}}, 1)[0] / 1e9;
    print_at_least(
        name, ceilings[name],
        h100_targets.contains(name) ? contest.on_h100(h100_targets.at(name)) : std::nullopt,
        is_memory ? "GB/s" : "GFLOP/s");
  }
  return ceilings;
}

void compare_with_clpeak(const std::string& name, const Ceilings& ours, const Ceilings& clpeak,
                         std::optional<double> target) {
  if (!clpeak.contains(name)) {
    print_skipped(name + " over clpeak", "clpeak is not installed, or cannot measure it here");
    return;
  }
  print_at_least(fmt::format("{} over clpeak's {:.1f}", name, clpeak.at(name)),
                 ours.at(name) / clpeak.at(name), target, "x");
}

// clpeak's figure is the best of ten kernels. Ours is the best of the points that memory bounds, as
// in a roofline; they run before and after it, since a shared machine's bandwidth drifts.
void compare_bandwidth_with_clpeak(const Contest& contest) {
  std::vector<Contestant> points;
  for (const char* iterations : {"0", "1", "2"}) {
    points.push_back({"tuned", {{{"precision", "fp32"}, {"iterations", iterations}}}});
  }
  const auto best = [&] {
    return std::ranges::max(contest.medians("bytes_per_s", points, 1)) / 1e9;
  };
  const double before = best();
  const Ceilings clpeak = run_clpeak(test::opencl_cpu, "--global-bandwidth");
  const Ceilings ours{{"memory", (before + best()) / 2}};
  print_figure("memory", ours.at("memory"), "GB/s");
  compare_with_clpeak("memory", ours, clpeak, 1);
}

void compare_with_openblas(const Contest& mixbench, const std::string& precision) {
  auto targets = test::find_targets(test::native_cpu);
  std::erase_if(targets, [](const test::WorkerTarget& target) {
    return std::ranges::count(target.variants("gemm"), "openblas") == 0;
  });
  if (targets.empty()) {
    print_skipped(precision + " over OpenBLAS", "this build has no OpenBLAS");
    return;
  }
  double ours = 0;
  double gemm = 0;
  for (const char* size : {"2000", "3072"}) {
    const test::CaseRequest product{{{"precision", precision}, {"size", size}, {"max-time", "1"}}};
    const v1::Result result = targets[0].run("gemm", {"openblas"}, {product}).at(0).result;
    gemm = std::max(gemm, result.metrics().at("flops_per_s"));
    ours =
        std::max(ours, mixbench.medians("flops_per_s", {{"tuned", ceiling_case(precision)}}, 1)[0]);
  }
  print_at_least(fmt::format("{} over OpenBLAS's best GEMM, {:.1f}", precision, gemm / 1e9),
                 ours / gemm, 1, "x");
}

std::vector<test::CaseOutcome> run_defaults(const test::Place& place, const std::string& workload) {
  for (const test::WorkerTarget& target : test::find_targets(place)) {
    if (const auto variants = target.variants(workload); !variants.empty()) {
      auto outcomes = target.run(workload, variants, {test::CaseRequest{}});
      for (const auto& [result, artifacts] : outcomes) {
        if (result.status() != v1::RESULT_STATUS_OK) {
          fail(ErrorKind::internal, "{}: {}", workload, result.error());
        }
      }
      return outcomes;
    }
  }
  fail(ErrorKind::unsupported, "no worker runs {} on {}", workload, place.name());
}

void time_default_sweep(const test::Place& place, std::optional<double> target_s) {
  const double start_s = harness::steady_seconds();
  const std::size_t points = run_defaults(place, "mixbench").size();
  print_at_most(fmt::format("the default sweep, {} points", points),
                harness::steady_seconds() - start_s, target_s, "s");
}

void print_transfers(const test::Place& place) {
  for (const auto& [result, artifacts] : run_defaults(place, "transfer")) {
    const auto& params = result.params();
    if (params.contains("host-memory")) {
      print_figure(params.at("operation") + ", " + params.at("host-memory"),
                   result.metrics().at("bytes_per_s") / 1e9, "GB/s");
    } else {
      print_figure("launch and wait", result.metrics().at("latency_s") * 1e6, "us");
    }
  }
}

}  // namespace

void bench_roofline_cpu() {
  const auto cpu = Contest::open("mixbench", test::native_cpu);
  if (!cpu) {
    return;
  }
  compare_bandwidth_with_clpeak(*cpu);
  measure_ceilings(*cpu, {"fp32", "fp64", "int32"});
  compare_with_openblas(*cpu, "fp32");
  compare_with_openblas(*cpu, "fp64");
  if (const auto pocl = Contest::open("mixbench", test::opencl_cpu)) {
    const Ceilings clpeak = run_clpeak(test::opencl_cpu, "--compute-sp");
    compare_with_clpeak("fp32", measure_ceilings(*pocl, {"memory", "fp32"}), clpeak, 2);
  }
}

void bench_roofline_sweep() {
  if (const auto cpu = Contest::open("mixbench", test::native_cpu)) {
    const bool has_two_cores = cpu->device().spec().compute_units() == 2;
    time_default_sweep(test::native_cpu, has_two_cores ? std::optional(90.0) : std::nullopt);
  }
  if (const auto cuda = Contest::open("mixbench", test::cuda_gpu)) {
    time_default_sweep(test::cuda_gpu, cuda->on_h100(30));
  }
}

void bench_roofline_gpu() {
  const Ceilings clpeak = run_clpeak(
      test::opencl_gpu, "--compute-sp --compute-dp --compute-integer --global-bandwidth");
  if (const auto cuda = Contest::open("mixbench", test::cuda_gpu)) {
    const Ceilings ours = measure_ceilings(
        *cuda, {"memory", "fp32", "fp64", "int32", "fp16"},
        {{"memory", 3100}, {"fp32", 64000}, {"fp64", 32700}, {"int32", 33000}, {"fp16", 125000}});
    for (const char* name : {"memory", "fp32", "fp64", "int32"}) {
      compare_with_clpeak(name, ours, clpeak, cuda->on_h100(1));
    }
    print_transfers(test::cuda_gpu);
  }
  if (const auto opencl = Contest::open("mixbench", test::opencl_gpu)) {
    std::vector<std::string> names{"memory", "fp32", "int32"};
    if (std::ranges::count(opencl->device().backend().precisions(), "fp64") > 0) {
      names.emplace_back("fp64");
    }
    const Ceilings ours = measure_ceilings(*opencl, names);
    for (const std::string& name : names) {
      compare_with_clpeak(name, ours, clpeak, opencl->on_h100(0.98));
    }
    print_transfers(test::opencl_gpu);
  }
}

}  // namespace benchd::bench
