#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "common/error.h"
#include "kernels/harness/base/phase_timer.h"
#include "kernels/harness/base/random.h"
#include "kernels/workloads/gemm/problem.h"
#include "tests/bench/contest.h"
#include "tests/bench/groups.h"
#include "tests/bench/report.h"
#include "tests/e2e/support/daemon.h"

namespace benchd::bench {
namespace {

struct GemmRace {
  std::string precision;
  std::string size;
  // Empty for the back end's default.
  std::string threads;
  std::vector<std::string> variants;
  int rounds = 1;
  std::string max_time = "0.3";
  // For all of that time, by which a GPU has reached its power limit.
  bool is_sustained = false;
};

class GemmRates {
 public:
  // Measures and prints those of the variants that are installed.
  GemmRates(const Contest& contest, const GemmRace& race)
      : name_(fmt::format("{}, {}^3", race.precision, race.size)) {
    test::CaseRequest request{
        {{"precision", race.precision}, {"size", race.size}, {"max-time", race.max_time}}};
    if (!race.threads.empty()) {
      request.params["threads"] = race.threads;
      name_ += ", threads " + race.threads;
    }
    if (race.is_sustained) {
      request.params["target-error"] = "0";
      name_ += ", sustained";
    }
    std::vector<Contestant> contestants;
    for (const std::string& variant : race.variants) {
      if (contest.offers(variant)) {
        contestants.push_back({variant, request});
      } else {
        print_skipped(name_ + ", " + variant, "its library is not installed");
      }
    }
    const std::vector<double> rates = contest.medians("flops_per_s", contestants, race.rounds);
    for (std::size_t i = 0; i < rates.size(); ++i) {
      rates_[contestants[i].variant] = rates[i];
      print_figure(name_ + ", " + contestants[i].variant, rates[i] / 1e9, "GFLOP/s");
    }
  }

  // Against the fastest of the rivals.
  void print_ratio(const std::string& variant, const std::vector<std::string>& rivals,
                   std::optional<double> target) const {
    const std::string& best =
        *std::ranges::max_element(rivals, {}, [&](const std::string& one) { return rate(one); });
    if (rate(variant) > 0 && rate(best) > 0) {
      print_at_least(fmt::format("{}, {} over {}", name_, variant, best),
                     rate(variant) / rate(best), target, "x");
    }
  }

 private:
  [[nodiscard]] double rate(const std::string& variant) const {
    return rates_.contains(variant) ? rates_.at(variant) : 0;
  }

  std::string name_;
  std::map<std::string, double> rates_;
};

void bench_gemm_on_cpu(const Contest& cpu) {
  const std::string cores = std::to_string(cpu.device().spec().compute_units());
  for (const char* precision : {"fp32", "fp64"}) {
    for (const std::string& threads : {std::string("1"), cores}) {
      GemmRates(cpu, {precision, "2000", threads, {"tuned", "openblas", "mkl"}, 5})
          .print_ratio("tuned", {"openblas", "mkl"}, 1.0);
    }
  }
  const GemmRates small(
      cpu, {"fp32", "20", "1", {"tuned", "libxsmm", "openblas", "mkl-jit"}, 5, "0.05"});
  small.print_ratio("tuned", {"libxsmm"}, 1.0);
  small.print_ratio("tuned", {"openblas"}, 3.0);
  GemmRates(cpu, {"fp32", "2000", "1", {"llvm-polly", "openblas"}, 3})
      .print_ratio("llvm-polly", {"openblas"}, 0.55);
}

// Some shapes that people ask for, and a seeded sample of each kind, half of it with aligned rows.
// A CPU's long sides are shorter, by `scale`.
std::vector<gemm::Shape> sample_shapes(std::size_t scale) {
  const std::size_t side = 4096 / scale;
  std::vector<gemm::Shape> shapes{{256, 256, 256},    {512, 512, 512},
                                  {1000, 1000, 1000}, {side / 2 - 1, side / 2 + 1, side / 2 + 3},
                                  {side, side, side}, {1, 4096, 4096},
                                  {4096, 1, 4096},    {2 * side, 2 * side, 64},
                                  {64, 64, 65536}};
  if (scale > 1) {
    shapes.insert(shapes.begin(),
                  {{8, 8, 8}, {16, 16, 16}, {33, 31, 37}, {64, 64, 64}, {128, 128, 128}});
  }
  struct Range {
    double least;
    double most;
  };
  const auto scaled = [&](double least, double most) {
    return Range{least / static_cast<double>(scale), most / static_cast<double>(scale)};
  };
  const Range thin{1, 33};
  const Range small = scaled(32, 400);
  const Range middling = scaled(400, 3000);
  const Range large = scaled(2000, 8000);
  const Range huge = scaled(2e4, 2e5);
  struct Kind {
    Range m, n, k;
  };
  harness::Random random(sample_seed());
  for (const Kind& kind : std::initializer_list<Kind>{{small, small, small},
                                                      {middling, middling, middling},
                                                      {thin, large, large},
                                                      {large, thin, large},
                                                      {large, large, thin},
                                                      {large, large, small},
                                                      {small, large, middling},
                                                      {huge, thin, small},
                                                      {small, small, huge},
                                                      {thin, thin, huge}}) {
    for (const std::size_t multiple : {1, 16}) {
      const auto draw = [&](Range range) {
        const double length = range.least * std::pow(range.most / range.least, random.unit());
        return round_up(static_cast<std::size_t>(length), multiple);
      };
      shapes.push_back({draw(kind.m), draw(kind.n), draw(kind.k)});
    }
  }
  return shapes;
}

struct ShapeRace {
  std::string precision;
  std::string peer;
  std::optional<double> mean_target;
  std::optional<double> worst_target;
};

void bench_shapes(const Contest& contest, const ShapeRace& race) {
  const std::string name = fmt::format("{}, tuned over {}", race.precision, race.peer);
  const auto& offered = contest.device().backend().precisions();
  if (!contest.offers(race.peer) || std::ranges::count(offered, race.precision) == 0) {
    print_skipped(name, "the library is not installed, or the device lacks the precision");
    return;
  }
  const bool is_cpu = contest.device().kind() == v1::DEVICE_KIND_CPU;
  std::vector<test::CaseRequest> requests;
  for (const auto& [m, n, k] : sample_shapes(is_cpu ? 2 : 1)) {
    // cuBLAS takes no others in 8 bits.
    if (!race.precision.ends_with('8') || (n % 16 == 0 && k % 16 == 0)) {
      requests.push_back({{{"precision", race.precision},
                           {"m", std::to_string(m)},
                           {"n", std::to_string(n)},
                           {"k", std::to_string(k)},
                           {"sensors", "off"},
                           {"max-time", "0.05"}}});
    }
  }
  // A CPU's library has a worker of its own, so the two take turns shape by shape.
  std::vector<v1::Result> results =
      is_cpu ? std::vector<v1::Result>() : contest.results_in_turns({"tuned", race.peer}, requests);
  double logarithms = 0;
  double worst = std::numeric_limits<double>::infinity();
  for (std::size_t i = 0; i < requests.size(); ++i) {
    if (is_cpu) {
      results.push_back(contest.results("tuned", requests[i]).at(0));
      results.push_back(contest.results(race.peer, requests[i]).at(0));
    }
    const v1::Result& tuned = results.at(2 * i);
    const double rate = tuned.metrics().at("flops_per_s");
    const double ratio = rate / results.at(2 * i + 1).metrics().at("flops_per_s");
    print_figure(fmt::format("{}, {} x {} x {}", race.precision, tuned.params().at("m"),
                             tuned.params().at("n"), tuned.params().at("k")),
                 ratio,
                 fmt::format("x, {:.0f} GFLOP/s by {}", rate / 1e9, tuned.details().at("path")));
    logarithms += std::log(ratio);
    worst = std::min(worst, ratio);
  }
  print_at_least(name + ", geometric mean",
                 std::exp(logarithms / static_cast<double>(requests.size())), race.mean_target,
                 "x");
  print_at_least(name + ", worst", worst, race.worst_target, "x");
}

void bench_gemm_on_cuda(const Contest& cuda) {
  GemmRates(cuda, {"fp32", "2000", "", {"naive", "tuned", "cublas"}})
      .print_ratio("tuned", {"cublas"}, cuda.on_h100(1.0));
  GemmRates(cuda, {"fp32", "8192", "", {"tuned", "cublas"}})
      .print_ratio("tuned", {"cublas"}, cuda.on_h100(0.95));
  GemmRates(cuda, {"fp64", "2000", "", {"tuned", "cublas"}})
      .print_ratio("tuned", {"cublas"}, cuda.on_h100(0.8));
  GemmRates(cuda, {"fp64", "8192", "", {"tuned", "cublas"}})
      .print_ratio("tuned", {"cublas"}, cuda.on_h100(0.8));
}

}  // namespace

void bench_gemm_gpu() {
  if (const auto cuda = Contest::open("gemm", test::cuda_gpu)) {
    bench_gemm_on_cuda(*cuda);
  }
  if (const auto opencl = Contest::open("gemm", test::opencl_gpu)) {
    GemmRates(*opencl, {"fp32", "2000", "", {"tuned", "clblast"}})
        .print_ratio("tuned", {"clblast"}, opencl->on_h100(1.1));
  }
}

void bench_gemm_shapes() {
  if (const auto cuda = Contest::open("gemm", test::cuda_gpu)) {
    bench_shapes(*cuda, {"fp32", "cublas", cuda->on_h100(1.0), cuda->on_h100(0.8)});
    bench_shapes(*cuda, {"fp64", "cublas", cuda->on_h100(0.95), cuda->on_h100(0.75)});
  }
}

void bench_gemm_opencl_shapes() {
  if (const auto opencl = Contest::open("gemm", test::opencl_gpu)) {
    for (const char* precision : {"fp32", "fp64"}) {
      bench_shapes(*opencl, {precision, "clblast", std::nullopt, opencl->on_h100(1.0)});
    }
  }
}

void bench_gemm_narrow() {
  const auto cuda = Contest::open("gemm", test::cuda_gpu);
  for (const std::string precision : {"bf16", "fp16", "tf32", "fp8", "int8"}) {
    // Without int8, a GPU has no matrix units that `tuned` can use.
    const auto lacks = [&](const std::string& one) {
      return std::ranges::count(cuda->device().backend().precisions(), one) == 0;
    };
    if (!cuda || lacks(precision) || lacks("int8")) {
      continue;
    }
    const bool is_16_bit = precision.ends_with("16");
    for (const char* size : {"4096", "8192"}) {
      GemmRates(*cuda, {precision, size, "", {"tuned", "cublas"}, 1, "0.1"})
          .print_ratio("tuned", {"cublas"}, cuda->on_h100(is_16_bit ? 1.0 : 0.95));
      if (is_16_bit) {
        GemmRates(*cuda, {precision, size, "", {"tuned", "cublas"}, 1, "2", true})
            .print_ratio("tuned", {"cublas"}, cuda->on_h100(1.0));
      }
    }
    bench_shapes(*cuda, {precision, "cublas", cuda->on_h100(0.9)});
  }
}

void bench_gemm_cpu_shapes() {
  if (const auto cpu = Contest::open("gemm", test::native_cpu)) {
    bench_shapes(*cpu, {"fp32", "openblas", 1.25, 0.85});
    bench_shapes(*cpu, {"fp64", "openblas", 1.25, 0.85});
  }
}

void bench_gemm_amx() {
  if (const auto cpu = Contest::open("gemm", test::native_cpu)) {
    bench_shapes(*cpu, {"bf16", "onednn"});
  }
}

void bench_gemm_cpu() {
  if (const auto cpu = Contest::open("gemm", test::native_cpu)) {
    bench_gemm_on_cpu(*cpu);
  }
}

void bench_gemm_all() {
  print_heading("gemm, every variant on the CPU back end");
  const e2e::Daemon daemon;
  const double start_s = harness::steady_seconds();
  const e2e::Reply reply = daemon.ask({"submit", "gemm", "--device", "cpu", "--variant", "all"});
  const double seconds = harness::steady_seconds() - start_s;
  if (reply.status != 0) {
    fail(ErrorKind::internal, "benchctl failed: {}", reply.err);
  }
  for (const v1::Result& result : reply.results) {
    print_figure(fmt::format("{}, {:.1f} s in all", result.variant(), result.phases().total_s()),
                 result.headline().value() / 1e9, "GFLOP/s");
  }
  const bool has_two_cores = reply.results.at(0).params().at("threads") == "2";
  print_at_most("the whole command", seconds, has_two_cores ? std::optional(120.0) : std::nullopt,
                "s");
}

void bench_gemm_pocl() {
  if (const auto pocl = Contest::open("gemm", test::opencl_cpu)) {
    GemmRates(*pocl, {"fp32", "2000", "", {"tuned", "clblast"}})
        .print_ratio("tuned", {"clblast"}, 1.1);
  }
}

}  // namespace benchd::bench
