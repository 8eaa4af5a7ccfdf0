#include <fmt/core.h>

#include "tests/bench/contest.h"
#include "tests/bench/groups.h"
#include "tests/bench/report.h"

namespace benchd::bench {
namespace {

// Prints both variants' rates, in 10^9 interactions a second, and their ratio.
void race_nbody(const Contest& contest, const test::CaseRequest& request, int rounds,
                std::optional<double> rate_target, std::optional<double> ratio_target) {
  const std::vector<double> rates =
      contest.medians("interactions_per_s", {{"classic", request}, {"tuned", request}}, rounds);
  const std::string name =
      fmt::format("{}, N = {}", request.params.at("precision"), request.params.at("n"));
  print_figure(name + ", classic", rates[0] / 1e9, "G/s");
  print_at_least(name + ", tuned", rates[1] / 1e9, rate_target, "G/s");
  print_at_least(name + ", tuned over classic", rates[1] / rates[0], ratio_target, "x");
}

test::CaseRequest nbody_case(const char* precision, const char* count, const char* steps) {
  return {{{"precision", precision}, {"n", count}, {"steps", steps}, {"max-time", "0.5"}}};
}

void time_nbody_step(const Contest& contest, const char* count, std::optional<double> target_us) {
  const v1::Result result = contest.results("tuned", nbody_case("fp32", count, "1000")).at(0);
  print_at_most(fmt::format("fp32, N = {}, tuned, a step", count), 1e6 * result.timing().median_s(),
                target_us, "us");
}

void bench_nbody_threads(const Contest& contest) {
  const unsigned cores = contest.device().spec().compute_units();
  test::CaseRequest alone = nbody_case("fp32", "16384", "10");
  alone.params["threads"] = "1";
  const std::vector<double> rates = contest.medians(
      "interactions_per_s", {{"tuned", alone}, {"tuned", nbody_case("fp32", "16384", "10")}}, 3);
  print_at_least(fmt::format("fp32, N = 16384, tuned on {} cores over one", cores),
                 rates[1] / rates[0], cores == 16 ? std::optional(12.0) : std::nullopt, "x");
}

}  // namespace

void bench_nbody() {
  if (const auto cpu = Contest::open("nbody", test::native_cpu)) {
    race_nbody(*cpu, nbody_case("fp32", "16384", "10"), 3, {}, 1.4);
    race_nbody(*cpu, nbody_case("fp64", "16384", "3"), 1, {}, {});
    bench_nbody_threads(*cpu);
  }
  if (const auto pocl = Contest::open("nbody", test::opencl_cpu)) {
    race_nbody(*pocl, nbody_case("fp32", "16384", "3"), 3, {}, 8);
  }
  if (const auto cuda = Contest::open("nbody", test::cuda_gpu)) {
    race_nbody(*cuda, nbody_case("fp32", "16384", "100"), 1, cuda->on_h100(2300), {});
    race_nbody(*cuda, nbody_case("fp32", "131072", "20"), 1, cuda->on_h100(2850), {});
    race_nbody(*cuda, nbody_case("fp64", "16384", "100"), 1, cuda->on_h100(950), {});
    time_nbody_step(*cuda, "128", cuda->on_h100(3));
    time_nbody_step(*cuda, "512", cuda->on_h100(3));
    time_nbody_step(*cuda, "2048", cuda->on_h100(5));
  }
  if (const auto opencl = Contest::open("nbody", test::opencl_gpu)) {
    race_nbody(*opencl, nbody_case("fp32", "16384", "100"), 1, opencl->on_h100(1500), {});
    race_nbody(*opencl, nbody_case("fp32", "131072", "20"), 1, {}, {});
    race_nbody(*opencl, nbody_case("fp64", "16384", "100"), 1, {}, {});
  }
}

}  // namespace benchd::bench
