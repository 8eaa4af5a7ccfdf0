#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "common/model/memory_levels.h"
#include "common/text/units.h"
#include "kernels/harness/base/phase_timer.h"
#include "tests/bench/contest.h"
#include "tests/bench/groups.h"
#include "tests/bench/report.h"

namespace benchd::bench {
namespace {

std::vector<v1::BandwidthCeiling> sweep_memory(const Contest& contest,
                                               std::optional<double> target_s) {
  const double start_s = harness::steady_seconds();
  const std::vector<v1::Result> results = contest.results("tuned", {});
  print_at_most(fmt::format("the default sweep, {} points", results.size()),
                harness::steady_seconds() - start_s, target_s, "s");
  std::vector<MemoryProbe> probes;
  for (const v1::Result& result : results) {
    if (auto probe = memory_probe(result)) {
      probes.push_back(*std::move(probe));
    }
  }
  return find_levels(probes);
}

// In bytes a second; 0 if it is not installed.
double run_likwid(const v1::DeviceSpec& spec, std::uint64_t bytes) {
  const std::map<std::string, std::string> kernels{
      {"avx512", "load_avx512"}, {"avx2", "load_avx"}, {"sse4", "load_sse"}};
  const std::string output = output_of(
      fmt::format("likwid-bench -t {} -w N:{}B:{} -i {}",
                  kernels.contains(spec.architecture()) ? kernels.at(spec.architecture()) : "load",
                  bytes, spec.compute_units(),
                  std::max<std::uint64_t>(10, (spec.compute_units() * 4ULL << 30U) / bytes)));
  constexpr std::string_view label = "MByte/s:";
  const std::size_t at = output.find(label);
  return at == std::string::npos ? 0 : 1e6 * std::stod(output.substr(at + label.size()));
}

// They take turns, and each counts with its best.
void compare_with_likwid(const Contest& contest, const std::string& level, std::uint64_t bytes) {
  double ours = 0;
  double theirs = 0;
  for (int round = 0; round < 3; ++round) {
    const test::CaseRequest request{{{"kind", "bandwidth"}, {"bytes", std::to_string(bytes)}}};
    ours = std::max(ours, contest.medians("bytes_per_s", {{"tuned", request}}, 1)[0]);
    theirs = std::max(theirs, run_likwid(contest.device().spec(), bytes));
    if (theirs == 0) {
      print_skipped(level + " over likwid-bench", "it is not installed");
      return;
    }
  }
  print_at_least(fmt::format("{}, {}, over likwid-bench's {:.1f} GB/s", level,
                             format_bytes(static_cast<double>(bytes)), theirs / 1e9),
                 ours / theirs, 0.95, "x");
}

}  // namespace

void bench_tensor() {
  const std::map<std::string, double> h100{{"fp64", 65},  {"tf32", 470}, {"fp16", 900},
                                           {"bf16", 900}, {"fp8", 1750}, {"int8", 1850}};
  for (const test::Place& place : {test::cuda_gpu, test::native_cpu}) {
    const auto contest = Contest::open("tensor", place);
    if (!contest) {
      continue;
    }
    for (const std::string variant : {"tuned", place.backend == "cpu" ? "avx512" : "mma"}) {
      const std::vector<v1::Result> results = contest->results(variant, {});
      if (results.empty()) {
        print_skipped(variant, "this device has no matrix units");
      }
      for (const v1::Result& result : results) {
        const std::string& precision = result.params().at("precision");
        print_at_least(
            fmt::format("{} {}, by {}", variant, precision, result.details().at("instruction")),
            result.metrics().at("flops_per_s") / 1e12,
            variant == "tuned" ? contest->on_h100(h100.at(precision)) : std::nullopt, "TFLOP/s");
      }
    }
  }
}

void bench_cache_cpu() {
  const auto cpu = Contest::open("cache", test::native_cpu);
  if (!cpu) {
    return;
  }
  const v1::DeviceSpec& spec = cpu->device().spec();
  for (const v1::BandwidthCeiling& level :
       sweep_memory(*cpu, spec.compute_units() == 2 ? std::optional(60.0) : std::nullopt)) {
    print_figure(level_name(level.level()), level.bytes_per_s() / 1e9, "GB/s");
    print_figure(level_name(level.level()) + " latency", level.latency_s() * 1e9, "ns");
  }
  for (const auto& [level, bytes] :
       std::map(spec.cache_bytes().begin(), spec.cache_bytes().end())) {
    compare_with_likwid(*cpu, level, bytes / (level == "L3" ? 4 : 2));
  }
  compare_with_likwid(*cpu, "memory",
                      std::max<std::uint64_t>(8 * spec.last_level_cache_bytes(), 1U << 28U));
}

void bench_cache_gpu() {
  const std::map<std::string, double> terabytes_per_s{{"L1", 31}, {"L2", 6}};
  const std::map<std::string, double> nanoseconds{{"L1", 20}, {"L2", 143}, {"memory", 346}};
  for (const test::Place& place : {test::cuda_gpu, test::opencl_gpu}) {
    const auto gpu = Contest::open("cache", place);
    if (!gpu) {
      continue;
    }
    const auto target = [&](double figure) {
      return place.backend == "cuda" ? gpu->on_h100(figure) : std::nullopt;
    };
    for (const v1::BandwidthCeiling& level : sweep_memory(*gpu, target(15))) {
      const std::string name = level_name(level.level());
      print_at_least(
          name, level.bytes_per_s() / 1e12,
          terabytes_per_s.contains(name) ? target(terabytes_per_s.at(name)) : std::nullopt, "TB/s");
      print_figure(name + " latency", 1e9 * level.latency_s(), "ns");
      if (nanoseconds.contains(name) && target(10)) {
        print_at_most(fmt::format("{} latency, off {} ns by", name, nanoseconds.at(name)),
                      100 * std::abs(1e9 * level.latency_s() / nanoseconds.at(name) - 1), 10, "%");
      }
    }
  }
}

}  // namespace benchd::bench
