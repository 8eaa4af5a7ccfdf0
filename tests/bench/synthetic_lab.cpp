#include "tests/bench/synthetic_lab.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <map>
#include <random>

#include "storage/admin/storage.h"
#include "storage/db/sql.h"
#include "storage/files/digest.h"
#include "tests/e2e/support/daemon.h"

namespace benchd::bench {
namespace {

struct LabModel {
  const char* name;
  double flops_per_s;  // in fp32
  double bytes_per_s;
  double power_w;
};

constexpr std::array<LabModel, 2> lab_cpus{
    {{"AMD EPYC 9354 32-Core Processor", 3.6e12, 3.9e11, 270},
     {"Intel(R) Xeon(R) Gold 6338", 4.1e12, 1.6e11, 200}}};
constexpr std::array<LabModel, 4> lab_gpus{{{"NVIDIA H100 80GB HBM3", 6.3e13, 3.1e12, 620},
                                            {"NVIDIA A100-SXM4-80GB", 1.9e13, 1.8e12, 360},
                                            {"NVIDIA L40S", 8.1e13, 7.9e11, 330},
                                            {"NVIDIA RTX A6000", 3.6e13, 7.0e11, 280}}};

struct LabProblem {
  std::string workload;
  std::string precision;
  std::string parameter;
  std::string value;
  double flops_per_byte;
  double efficiency;
};

std::vector<LabProblem> lab_problems() {
  std::vector<LabProblem> problems;
  for (const char* precision : {"fp32", "fp64"}) {
    problems.push_back({"mixbench", precision, "iterations", "0", 0.25, 1});
    problems.push_back({"mixbench", precision, "iterations", "1024", 512, 1});
  }
  const auto add = [&](const char* workload, const char* parameter, int first, int count,
                       double flops_per_byte, double efficiency) {
    for (int i = 0; i < count; ++i) {
      problems.push_back({workload, i == count - 1 ? "fp64" : "fp32", parameter,
                          std::to_string(first << i), flops_per_byte, efficiency + 0.03 * i});
    }
  };
  add("nbody", "n", 16384, 4, 4000, 0.6);
  add("gemm", "size", 1024, 4, 300, 0.75);
  add("spmv", "block-size", 4, 3, 0.5, 0.85);
  add("bicgstab", "grid", 50, 2, 0.2, 0.7);
  add("bem", "level", 3, 3, 900, 0.5);
  add("transfer", "buffer-size", 1 << 26, 2, 0, 0.9);
  return problems;
}

std::string lab_id(const std::string& seed, std::size_t digits = 32) {
  return storage::sha256(seed).substr(0, digits);
}

void add_lab_figures(const LabModel& model, const LabProblem& problem, v1::Result& result) {
  const bool is_copy = problem.flops_per_byte == 0;
  const double ceiling = model.flops_per_s / (problem.precision == "fp64" ? 2 : 1);
  const double roof = std::min(ceiling, problem.flops_per_byte * model.bytes_per_s);
  v1::Headline& headline = *result.mutable_headline();
  headline.set_metric(is_copy ? "bytes_per_s" : "flops_per_s");
  headline.set_unit(is_copy ? "B/s" : "FLOP/s");
  headline.set_direction(v1::DIRECTION_HIGHER_IS_BETTER);
  headline.set_value(problem.efficiency * (is_copy ? 2.6e10 : roof));
  if (!is_copy) {
    v1::Work& work = *result.mutable_work();
    work.set_operations(1e11);
    work.set_bytes(1e11 / problem.flops_per_byte);
    work.set_unit(v1::COMPUTE_UNIT_VECTOR);
    work.set_probes_ceilings(problem.workload == "mixbench");
  }
  v1::Telemetry& telemetry = *result.mutable_telemetry();
  telemetry.set_window_s(1.5);
  telemetry.set_clock_hz(1.7e9);
  telemetry.set_power_w(model.power_w);
  telemetry.set_temperature_c(64);
  telemetry.set_energy_j(1.5 * model.power_w);
  telemetry.set_uncorrected_ecc_errors_total(0);
}

void add_lab_circumstances(int node, v1::Result& result) {
  result.mutable_environment()->insert({{"host", lab_node_name(node) + ".lab.example"},
                                        {"cpu_model", lab_cpus.at(node % 2).name},
                                        {"kernel", "6.1.0-28-amd64"},
                                        {"governor", "performance"},
                                        {"compiler", "gcc 12.2.0"},
                                        {"load", "0.31"},
                                        {"benchd_version", "0.1.0"}});
  (*result.mutable_details())["tile"] = "128x128x8";
  (*result.mutable_outputs())["checksum"] = 0.7310585786;
  v1::Check& check = *result.mutable_validation()->add_checks();
  check.set_name("relative_error");
  check.set_error(3e-7);
  check.set_tolerance(1e-5);
  check.set_passed(true);
  result.mutable_phases()->set_setup_s(0.12);
  result.mutable_phases()->set_total_s(1.9);
  result.set_submitted_by("token:nightly");
  result.set_suite("nightly");
  result.set_suite_entry(result.workload());
  result.set_problem_version(1);
  result.set_variant_revision(1);
  result.set_harness_revision(1);
}

// Device 0 is the CPU.
v1::Result lab_prototype(int node, int device, const LabProblem& problem) {
  const LabModel& model = device == 0 ? lab_cpus.at(node % 2) : lab_gpus.at(node / 2 % 4);
  v1::Result result;
  result.set_node(lab_node_name(node));
  result.set_node_id(lab_id(result.node()));
  result.mutable_device()->set_name(device == 0 ? "cpu" : fmt::format("gpu:{}", device - 1));
  result.mutable_device()->set_id(lab_id(result.node() + result.device().name()));
  result.mutable_device()->set_model(model.name);
  result.set_workload(problem.workload);
  result.set_backend(device == 0 ? "cpu" : "cuda");
  result.set_variant("tuned");
  result.mutable_params()->insert({{problem.parameter, problem.value},
                                   {"precision", problem.precision},
                                   {"cache", problem.flops_per_byte < 1 ? "cold" : "warm"},
                                   {"seed", "1"},
                                   {"max-time", "2"},
                                   {"target-error", "0.01"}});
  result.set_problem_key(lab_id(problem.workload + problem.precision + problem.value, 16));
  result.set_series_key(lab_id(result.problem_key() + result.device().id(), 16));
  result.set_status(v1::RESULT_STATUS_OK);
  add_lab_figures(model, problem, result);
  add_lab_circumstances(node, result);
  return result;
}

const std::vector<v1::Result>& lab_prototypes(int node) {
  static std::map<int, std::vector<v1::Result>> by_node;
  const auto [known, is_new] = by_node.try_emplace(node);
  for (int device = 0; is_new && device <= 3 + node % 2; ++device) {
    for (const LabProblem& problem : lab_problems()) {
      if (device > 0 || problem.workload != "transfer") {
        known->second.push_back(lab_prototype(node, device, problem));
      }
    }
  }
  return known->second;
}

void measure_in_lab(double speed, std::mt19937_64& random, v1::Result& result) {
  const std::uint64_t luck = random() % 2000;
  if (luck == 0) {
    result.set_status(v1::RESULT_STATUS_FAILED);
    result.set_error("the worker ran out of memory");
    result.clear_headline();
    result.clear_work();
    return;
  }
  if (luck <= 20) {
    result.add_flags("contended");
    speed *= 0.7;
  } else if (luck <= 80) {
    result.add_flags("noisy");
  }
  const double value =
      result.headline().value() * speed * std::lognormal_distribution(0.0, 0.02)(random);
  result.mutable_headline()->set_value(value);
  (*result.mutable_metrics())[result.headline().metric()] = value;
  result.mutable_telemetry()->set_work_per_j(value / result.telemetry().power_w());
  const double seconds = 1e11 / value;
  v1::Timing& timing = *result.mutable_timing();
  timing.set_median_s(seconds);
  timing.set_min_s(0.99 * seconds);
  timing.set_ci95_low_s(0.996 * seconds);
  timing.set_ci95_high_s(1.004 * seconds);
  timing.set_sample_count(21);
  timing.set_batch_size(1);
  for (int i = -10; i <= 10; ++i) {
    result.mutable_samples()->add_seconds(seconds * (1 + 0.001 * i));
  }
}

void store_lab_night(storage::Connection& connection, int night) {
  for (int node = 0; node < lab_node_count; ++node) {
    std::vector<v1::Result> results = lab_results(node, night);
    for (std::size_t i = 0; i < results.size(); ++i) {
      v1::Job job;
      job.set_id(results[i].job_id());
      job.set_node_id(results[i].node_id());
      job.set_state(v1::JOB_STATE_SUCCEEDED);
      storage::append_result(connection, std::move(results[i]));
      if (i + 1 == results.size() || results[i + 1].job_id() != job.id()) {
        storage::append_to_log(connection, "job", job.id(), job.node_id(), job);
      }
    }
  }
}

}  // namespace

std::string lab_node_name(int node) { return fmt::format("node{:03}", node); }

google::protobuf::Timestamp lab_night(int night) {
  google::protobuf::Timestamp time;
  time.set_seconds(1'767'225'600 + std::int64_t{86'400} * night);
  return time;
}

std::vector<v1::Result> lab_results(int node, int night) {
  std::seed_seq seed{node, night};
  std::mt19937_64 random(seed);
  const auto random_id = [&] {
    const std::uint64_t first_half = random();
    return fmt::format("{:016x}{:016x}", first_half, random());
  };
  const std::string request_id = lab_id(fmt::format("night {}", night));
  const bool is_updated = night >= 60;
  std::vector<v1::Result> results = lab_prototypes(node);
  for (std::size_t i = 0; i < results.size(); ++i) {
    v1::Result& result = results[i];
    const bool continues_job = i > 0 && results[i - 1].workload() == result.workload();
    result.set_id(random_id());
    result.set_job_id(continues_job ? results[i - 1].job_id() : random_id());
    result.set_request_id(request_id);
    result.mutable_started_at()->set_seconds(lab_night(night).seconds() +
                                             2 * static_cast<std::int64_t>(i));
    (*result.mutable_tags())["night"] = std::to_string(night);
    (*result.mutable_tags())["image"] = is_updated ? "new" : "old";
    if (result.backend() == "cuda") {
      (*result.mutable_environment())["driver_version"] = is_updated ? "580.65" : "570.86";
    }
    const bool is_sick = node == 42 && night >= 85 && result.device().name() == "gpu:1";
    measure_in_lab(is_sick ? 0.88 : 1, random, result);
  }
  return results;
}

int lab_night_count() {
  const char* chosen = std::getenv("BENCHD_LAB_NIGHTS");
  return chosen == nullptr ? 104 : std::stoi(chosen);
}

std::filesystem::path lab_state_directory() {
  const char* chosen = std::getenv("BENCHD_LAB_DIR");
  std::filesystem::path path = chosen == nullptr ? e2e::installed("lab") : chosen;
  storage::Storage storage(path);
  for (int night = 0; night < lab_night_count(); ++night) {
    storage.database.write([&](storage::Connection& connection) {
      if (!storage::is_logged(connection, lab_results(0, night).front().id())) {
        store_lab_night(connection, night);
      }
    });
  }
  return path;
}

}  // namespace benchd::bench
