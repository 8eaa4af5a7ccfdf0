#include <fmt/core.h>

#include <set>

#include "kernels/harness/base/random.h"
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
    race_nbody(*cuda, nbody_case("fp32", "16384", "100"), 1, cuda->on_h100(2850), {});
    race_nbody(*cuda, nbody_case("fp32", "131072", "20"), 1, cuda->on_h100(2850), {});
    race_nbody(*cuda, nbody_case("fp64", "16384", "100"), 1, cuda->on_h100(950), {});
  }
  if (const auto opencl = Contest::open("nbody", test::opencl_gpu)) {
    race_nbody(*opencl, nbody_case("fp32", "16384", "100"), 1, opencl->on_h100(1500), {});
    race_nbody(*opencl, nbody_case("fp32", "131072", "20"), 1, {}, {});
    race_nbody(*opencl, nbody_case("fp64", "16384", "100"), 1, {}, {});
  }
}

void bench_nbody_sizes() {
  const auto cuda = Contest::open("nbody", test::cuda_gpu);
  if (!cuda) {
    return;
  }
  std::set<std::size_t> counts{128, 512, 1024, 2048, 4096, 8192, 8193, 10000, 16384};
  harness::Random random(sample_seed());
  for (std::size_t least = 128; least <= 32768; least *= 2) {
    counts.insert(least + random.below(least));
  }
  std::vector<test::CaseRequest> requests;
  requests.reserve(counts.size());
  for (const std::size_t count : counts) {
    requests.push_back(nbody_case("fp32", std::to_string(count).c_str(), "100"));
  }
  for (const v1::Result& result : cuda->results_in_turns({"tuned"}, requests)) {
    const int count = std::stoi(result.params().at("n"));
    const std::string name = fmt::format("fp32, N = {}, tuned", count);
    if (count >= 8192) {
      print_at_least(name, result.metrics().at("interactions_per_s") / 1e9,
                     cuda->on_h100(count == 16384 ? 2850 : 2500), "G/s");
    } else {
      print_at_most(name + ", a step", 1e6 * result.timing().median_s(),
                    count > 2048 ? std::nullopt : cuda->on_h100(count > 512 ? 5 : 3), "us");
    }
  }
}

}  // namespace benchd::bench
