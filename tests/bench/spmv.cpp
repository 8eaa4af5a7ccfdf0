#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "common/error.h"
#include "common/model/statistics.h"
#include "kernels/harness/base/phase_timer.h"
#include "tests/bench/contest.h"
#include "tests/bench/groups.h"
#include "tests/bench/report.h"
#include "tests/bench/sparse_sample.h"

namespace benchd::bench {
namespace {

struct SpmvRow {
  std::string name;
  test::CaseRequest request;
  // On an H100.
  double over_cusparse;
  std::optional<double> opencl_over_cuda;
  std::optional<double> gigabytes_per_s;
};

test::CaseRequest banded_case(int block_size) {
  return {{{"block-size", std::to_string(block_size)}}};
}

std::vector<SpmvRow> spmv_gpu_rows() {
  return {{"block size 2", banded_case(2), 1.25},
          {"block size 4", banded_case(4), 1.4},
          {"block size 8", banded_case(8), 1.75, 0.9},
          {"block size 16", banded_case(16), 2.0, 0.9},
          {"block size 32", banded_case(32), 2.0, 0.9, 3000},
          {"stencil", {{{"matrix", "poisson"}, {"grid", "113"}}}, 1.0},
          {"power law", {{{"matrix", "power-law"}}}, 1.0}};
}

test::WorkerTarget spmv_worker(const test::Place& place) {
  for (const test::WorkerTarget& target : test::find_targets(place)) {
    if (!target.variants("spmv").empty()) {
      return target;
    }
  }
  fail(ErrorKind::unsupported, "no worker has spmv on {}", place.name());
}

struct SpmvRace {
  double tuned_s = 0;
  double tuned_bytes_per_s = 0;
  // Of the fastest of those that can run.
  std::optional<double> rival_s;
};

// Everything runs in one worker, which then builds each matrix once.
std::vector<SpmvRace> race_spmv(const test::Place& place, std::vector<std::string> rivals,
                                const std::vector<test::CaseRequest>& requests) {
  rivals.emplace_back("tuned");
  std::vector<SpmvRace> races(1);
  for (const auto& [result, artifacts] : spmv_worker(place).run("spmv", rivals, requests)) {
    if (result.status() != v1::RESULT_STATUS_OK) {
      fail(ErrorKind::internal, "spmv {}: {}", result.variant(), result.error());
    }
    SpmvRace& race = races.back();
    const double seconds = result.timing().median_s();
    if (result.variant() == "tuned") {
      race.tuned_s = seconds;
      race.tuned_bytes_per_s = result.metrics().at("bytes_per_s");
      races.emplace_back();
    } else {
      race.rival_s = std::min(seconds, race.rival_s.value_or(seconds));
    }
  }
  races.pop_back();
  if (races.size() != requests.size()) {
    fail(ErrorKind::unsupported, "the device cannot hold every case");
  }
  return races;
}

void bench_spmv_on_cpu(int block_size) {
  constexpr int rounds = 3;
  const test::CaseRequest memory{{{"precision", "fp32"}, {"iterations", "0"}, {"max-time", "0.5"}}};
  std::vector<double> rates;
  std::vector<double> over_eigen;
  std::vector<double> shares;
  for (int round = 0; round < rounds; ++round) {
    const SpmvRace race = race_spmv(test::native_cpu, {"eigen"}, {banded_case(block_size)}).at(0);
    rates.push_back(race.tuned_bytes_per_s);
    over_eigen.push_back(race.rival_s.value_or(0) / race.tuned_s);
    const auto roofline = spmv_worker(test::native_cpu).run("mixbench", {"tuned"}, {memory});
    shares.push_back(race.tuned_bytes_per_s / roofline.at(0).result.metrics().at("bytes_per_s"));
  }
  const std::string name = fmt::format("block size {}, tuned", block_size);
  print_figure(name, summarise(rates).median / 1e9, "GB/s");
  print_at_least(name + " over Eigen", summarise(over_eigen).median, 1.8, "x");
  print_at_least(name + " of the bandwidth", 100 * summarise(shares).median, 85, "%");
}

}  // namespace

void bench_spmv_cpu() {
  if (Contest::open("spmv", test::native_cpu)) {
    for (const int block_size : {8, 16, 32}) {
      bench_spmv_on_cpu(block_size);
    }
  }
}

void bench_spmv_reading() {
  const auto cpu = Contest::open("spmv", test::native_cpu);
  if (!cpu) {
    return;
  }
  constexpr std::size_t rows = 500'000;
  constexpr std::size_t per_row = 10;
  std::vector<test::CaseRequest> requests(1);
  std::string& text = requests[0].input;
  text = fmt::format("%%MatrixMarket matrix coordinate real general\n{0} {0} {1}\n", rows,
                     rows * per_row);
  for (std::size_t k = 0; k < rows * per_row; ++k) {
    text += std::to_string((k / per_row + k % per_row * 977) % rows + 1) + ' ' +
            std::to_string(k / per_row + 1) + " -0." + std::to_string(k * 2654435761) + '\n';
  }
  const test::WorkerTarget worker = spmv_worker(test::native_cpu);
  // A whole `plan`: writing the file, starting a worker, reading, and choosing the block size.
  std::vector<double> seconds(5);
  for (double& round_s : seconds) {
    const double start_s = harness::steady_seconds();
    if (const test::Plan plan = worker.plan("spmv", {"tuned"}, requests); plan.cases.empty()) {
      fail(ErrorKind::internal, "the file was refused: {}", plan.rejected);
    }
    round_s = harness::steady_seconds() - start_s;
  }
  const std::map<unsigned, double> targets{{2, 200}, {16, 600}};
  const auto target = targets.find(cpu->device().spec().compute_units());
  print_at_least("reading Matrix Market",
                 static_cast<double>(text.size()) / 1e6 / summarise(seconds).median,
                 target == targets.end() ? std::nullopt : std::optional(target->second), "MB/s");
}

void bench_spmv_irregular() {
  const auto cuda = Contest::open("spmv", test::cuda_gpu);
  if (!cuda) {
    return;
  }
  if (!cuda->offers("cusparse-csr")) {
    print_skipped("all rows", "cuSPARSE is not installed");
    return;
  }
  std::vector<SampleMatrix> sample = sparse_sample(sample_seed());
  std::vector<test::CaseRequest> requests;
  requests.reserve(sample.size());
  for (SampleMatrix& matrix : sample) {
    requests.push_back({{{"precision", "fp64"}, {"max-time", "0.05"}}, std::move(matrix.text)});
  }
  const std::vector<v1::Result> results =
      cuda->results_in_turns({"cusparse-csr", "csr-vector", "tuned"}, requests);
  double logarithms = 0;
  double worst = INFINITY;
  double worst_over_vector = INFINITY;
  for (std::size_t i = 0; i < sample.size(); ++i) {
    const v1::Result& tuned = results.at(3 * i + 2);
    const double tuned_s = tuned.timing().median_s();
    const double ratio = results[3 * i].timing().median_s() / tuned_s;
    print_figure(fmt::format("{}: {:.1f} us in {}", sample[i].name, 1e6 * tuned_s,
                             tuned.details().at("kernel")),
                 ratio, "x");
    logarithms += std::log(ratio);
    worst = std::min(worst, ratio);
    worst_over_vector =
        std::min(worst_over_vector, results[3 * i + 1].timing().median_s() / tuned_s);
  }
  print_at_least("fp64, tuned over cuSPARSE, geometric mean",
                 std::exp(logarithms / static_cast<double>(sample.size())), cuda->on_h100(1.45),
                 "x");
  print_at_least("fp64, tuned over cuSPARSE, worst", worst, cuda->on_h100(1.05), "x");
  print_at_least("fp64, tuned over csr-vector, worst", worst_over_vector, 1, "x");
}

void bench_spmv_gpu() {
  const std::vector<SpmvRow> rows = spmv_gpu_rows();
  std::vector<test::CaseRequest> requests(rows.size());
  std::ranges::transform(rows, requests.begin(), &SpmvRow::request);
  const auto target_on = [](const Contest& contest, std::optional<double> target) {
    return target ? contest.on_h100(*target) : std::nullopt;
  };

  std::vector<SpmvRace> on_cuda;
  if (const auto cuda = Contest::open("spmv", test::cuda_gpu)) {
    on_cuda = race_spmv(test::cuda_gpu, {"cusparse-csr", "cusparse-bsr-column", "cusparse-bsr"},
                        requests);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const auto& [tuned_s, bytes_per_s, rival_s] = on_cuda[i];
      const std::string name = rows[i].name + ", tuned";
      print_figure(name, tuned_s * 1e6, "us");
      print_at_least(name, bytes_per_s / 1e9, target_on(*cuda, rows[i].gigabytes_per_s), "GB/s");
      if (rival_s) {
        print_at_least(name + " over cuSPARSE", *rival_s / tuned_s,
                       cuda->on_h100(rows[i].over_cusparse), "x");
      } else {
        print_skipped(name + " over cuSPARSE", "it is not installed");
      }
    }
  }
  if (const auto opencl = Contest::open("spmv", test::opencl_gpu)) {
    const std::vector<SpmvRace> races = race_spmv(test::opencl_gpu, {}, requests);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      print_figure(rows[i].name + ", tuned", races[i].tuned_s * 1e6, "us");
      if (!on_cuda.empty()) {
        print_at_least(rows[i].name + ", tuned over CUDA", on_cuda[i].tuned_s / races[i].tuned_s,
                       target_on(*opencl, rows[i].opencl_over_cuda), "x");
      }
    }
  }
}

}  // namespace benchd::bench
