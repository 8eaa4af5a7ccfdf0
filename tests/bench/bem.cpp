#include <fmt/core.h>

#include <array>
#include <cmath>

#include "common/error.h"
#include "tests/bench/contest.h"
#include "tests/bench/groups.h"
#include "tests/bench/report.h"
#include "tests/kernels/workloads/bem/bempp.h"

namespace benchd::bench {
namespace {

// The fp32 ceiling of the two Zen 3 cores on which Bempp-cl was timed.
constexpr double bempp_ceiling_flops = 185e9;

// Bempp-cl 0.4.2 on PoCL 3.1, set-up included: the matrix in fp32 and fp64, then the potential.
const std::map<std::string, std::array<double, 4>> bempp_seconds{
    {"laplace_single_layer", {4.29, 8.81, 0.99, 1.23}},
    {"laplace_double_layer", {5.97, 9.04, 1.00, 1.38}},
    {"helmholtz_single_layer", {19.5, 32.4, 2.39, 5.50}},
    {"helmholtz_double_layer", {22.3, 31.0, 2.61, 5.45}},
    {"maxwell_electric_field", {25.5, 48.1, 4.35, 11.2}},
    {"maxwell_magnetic_field", {32.3, 53.1, 4.03, 9.30}}};

// For CUDA in fp32.
const std::map<std::string, double> h100_milliseconds{
    {"boundary laplace_single_layer", 1.1},    {"boundary maxwell_electric_field", 10},
    {"boundary maxwell_magnetic_field", 16},   {"potential laplace_single_layer", 0.2},
    {"potential maxwell_electric_field", 0.9}, {"potential maxwell_magnetic_field", 0.9}};

// By kind and operator: fp32, then fp64.
using BemResults = std::map<std::string, std::array<v1::Result, 2>>;
constexpr std::array bem_precisions{"fp32", "fp64"};

// Runs all 24 cases at level 5. Throws unless each is valid and has Bempp-cl's values.
BemResults run_level_5(const Contest& contest, const char* max_time) {
  BemResults results;
  for (std::size_t p = 0; p < bem_precisions.size(); ++p) {
    double worst = 0;
    for (const v1::Result& result :
         contest.results("tuned", {{{"precision", bem_precisions[p]}, {"max-time", max_time}}})) {
      const std::string name = result.params().at("kind") + ' ' + result.params().at("operator");
      for (const auto& [quantity, error, tolerance] : test::deviations_from_bempp(result)) {
        if (error > tolerance) {
          fail(ErrorKind::internal, "{} {}: {} is {:.2g} from Bempp-cl's", name, bem_precisions[p],
               quantity, error);
        }
        worst = std::max(worst, error / tolerance);
      }
      results[name][p] = result;
    }
    print_at_most(fmt::format("{}, share of tolerance against Bempp-cl", bem_precisions[p]),
                  100 * worst, 100, "%");
  }
  return results;
}

double milliseconds_of(const v1::Result& result) { return 1e3 * result.timing().median_s(); }

void race_bempp(const test::Place& place, double target, std::optional<double> mean_target) {
  const auto mixbench = Contest::open("mixbench", test::native_cpu);
  if (!mixbench) {
    return;
  }
  const double ceiling = mixbench->medians(
      "flops_per_s", {{"tuned", {{{"precision", "fp32"}, {"iterations", "1024"}}}}}, 3)[0];
  print_figure("fp32 ceiling, which scales Bempp-cl's times", ceiling / 1e9, "GFLOP/s");
  const auto contest = Contest::open("bem", place);
  if (!contest) {
    return;
  }
  const std::string& platform = contest->device().backend().platform();
  if (!platform.empty() && platform != "Portable Computing Language") {
    print_skipped("all rows", "the first driver is " + platform + "; name PoCL in OCL_ICD_VENDORS");
    return;
  }
  const BemResults all = run_level_5(*contest, "0.3");
  print_heading("set-up and one evaluation, against Bempp-cl's scaled time (indicative)");
  double logarithms = 0;
  for (const auto& [name, results] : all) {
    for (std::size_t p = 0; p < results.size(); ++p) {
      const v1::Result& result = results[p];
      const double ours =
          result.phases().setup_s() + result.phases().transfer_s() + result.timing().median_s();
      const double theirs = bempp_seconds.at(
          result.params().at("operator"))[p + (name.starts_with("potential") ? 2 : 0)];
      const double ratio = theirs * bempp_ceiling_flops / ceiling / ours;
      print_at_least(fmt::format("{} {}, {:.3f} s", name, bem_precisions[p], ours), ratio, target,
                     "x");
      logarithms += std::log(ratio);
    }
  }
  print_at_least("geometric mean",
                 std::exp(logarithms / static_cast<double>(all.size() * bem_precisions.size())),
                 mean_target, "x");
}

BemResults time_on_gpu(const Contest& contest, bool is_cuda, const BemResults& cuda) {
  BemResults all = run_level_5(contest, "0.1");
  for (const auto& [name, results] : all) {
    const bool has_target = is_cuda && h100_milliseconds.contains(name);
    print_at_most(name + " fp32", milliseconds_of(results[0]),
                  has_target ? contest.on_h100(h100_milliseconds.at(name)) : std::nullopt, "ms");
    print_at_most(fmt::format("  fp64, {:.3f} ms, over fp32", milliseconds_of(results[1])),
                  milliseconds_of(results[1]) / milliseconds_of(results[0]), contest.on_h100(4),
                  "x");
    for (std::size_t p = 0; p < results.size() && !cuda.empty(); ++p) {
      print_at_most(fmt::format("  {} over CUDA", bem_precisions[p]),
                    milliseconds_of(results[p]) / milliseconds_of(cuda.at(name)[p]),
                    contest.on_h100(1.5), "x");
    }
  }
  return all;
}

}  // namespace

void bench_bem_cpu() { race_bempp(test::native_cpu, 10, 15); }

void bench_bem_pocl() { race_bempp(test::opencl_cpu, 2, {}); }

void bench_bem_gpu() {
  BemResults cuda;
  if (const auto contest = Contest::open("bem", test::cuda_gpu)) {
    cuda = time_on_gpu(*contest, true, {});
  }
  if (const auto contest = Contest::open("bem", test::opencl_gpu)) {
    time_on_gpu(*contest, false, cuda);
  }
}

}  // namespace benchd::bench
