#include "server/analysis/acceptance/acceptance.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/text/units.h"
#include "common/text/words.h"
#include "server/analysis/acceptance/examination.h"
#include "server/base/text.h"

namespace benchd::server {
namespace {

// As in `check`.
constexpr double most_thermal_share = 0.1;
// Of its highest clock, for a GPU that is not at its power limit.
constexpr double least_share_of_clock = 0.7;
constexpr double share_at_power_limit = 0.9;

// Without these, a node has not been tested.
constexpr const char* completion_check = "the whole test";
constexpr const char* memory_check = "memory";
constexpr const char* arithmetic_check = "arithmetic";

void examine_memory(v1::NodeAcceptance& acceptance, const Candidate& candidate) {
  Examination check(acceptance, memory_check, &candidate.device);
  const v1::Result* result = candidate.result_of("memtest");
  if (check.has_valid(result)) {
    const double tested = value_in(result->outputs(), "tested_bytes");
    const std::string finding =
        fmt::format("no wrong word in {} of {}", format_bytes(tested),
                    format_bytes(tested + value_in(result->outputs(), "untested_bytes")));
    has_flag(*result, "partial")
        ? check.leave_untested(finding + ", but the rest could not be had: something else holds it")
        : check.pass(finding);
  } else if (result != nullptr && result->status() == v1::RESULT_STATUS_INVALID) {
    check.fail(result->error(),
               fmt::format("one wrong bit points to a cell or a data wire, many to the addressing: "
                           "undo any overclocking, then replace {}",
                           candidate.is_gpu() ? "the GPU" : "the module"));
  }
}

void examine_arithmetic(v1::NodeAcceptance& acceptance, const Candidate& candidate) {
  Examination check(acceptance, arithmetic_check, &candidate.device);
  const v1::Result* result = candidate.result_of("burn");
  std::string wrong_unit;
  if (result != nullptr && !result->validation().wrong_values().empty()) {
    const v1::WrongValue& worst =
        *std::ranges::max_element(result->validation().wrong_values(), {}, &v1::WrongValue::count);
    wrong_unit = worst.output();
    if (!worst.precision().empty()) {
      check.rest_on(*result, "--unit=" + shell_word(wrong_unit));
    }
  }
  if (check.has_valid(result)) {
    const double cores = value_in(result->outputs(), "cores_tested");
    const std::string finding = fmt::format(
        "{} launches right{}, in {}", result->validation().launches().checked(),
        cores > 0 ? fmt::format(" on {} {}", cores, candidate.is_gpu() ? "SMs" : "cores") : "",
        value_in(result->details(), "units"));
    has_flag(*result, "partial") ? check.leave_untested(finding + ", but that is not all of them")
                                 : check.pass(finding);
  } else if (wrong_unit == "host-link") {
    check.fail(result->error(), "reseat the card and any riser, and test the host's memory");
  }
}

void examine_heat(v1::NodeAcceptance& acceptance, const Candidate& candidate) {
  Examination check(acceptance, power_check, &candidate.device);
  const v1::Result* result = candidate.result_of("burn");
  if (result == nullptr || !result->telemetry().has_temperature_c()) {
    check.leave_untested("no temperature was read under load");
    return;
  }
  check.rest_on(*result);
  const v1::Telemetry& seen = result->telemetry();
  const double power_w = value_in(result->outputs(), "steady_power_w");
  const double clock_hz = value_in(result->outputs(), "steady_clock_hz");
  std::string finding = fmt::format("at most {:.0f} °C", seen.temperature_c());
  if (power_w > 0) {
    finding += fmt::format(", at {:.0f} W", power_w);
    finding += seen.has_power_limit_w() ? fmt::format(" of {:.0f}", seen.power_limit_w()) : "";
  }
  finding += clock_hz > 0 ? ", " + format_rate(clock_hz, "Hz") : "";
  const auto saw = [&](const char* reason) {
    return std::ranges::count(seen.throttle_reasons(), reason) > 0;
  };
  const double highest_hz = candidate.device.spec().clock_hz();
  // Only NVML gives the reasons for a low clock.
  const bool has_reasons = result->backend() == "cuda";
  const bool is_slow = has_reasons && clock_hz > 0 && clock_hz < least_share_of_clock * highest_hz;
  const bool was_hot = saw("thermal") || saw("thermal_regulation");
  // A card that overheats may have met its power limit first.
  const bool is_at_limit =
      saw("power_cap") && (power_w <= 0 || power_w >= share_at_power_limit * seen.power_limit_w());
  const char* cool_it = "check the fans, the airflow and the heat sink's seat";
  if (saw("power_brake")) {
    check.fail(finding + "; the power supply braked it",
               "check the supplies, and the card's power cables");
  } else if (seen.thermal_share() >= most_thermal_share) {
    check.fail(fmt::format("{}; heat slowed it for {:.0f}% of the time", finding,
                           100 * seen.thermal_share()),
               cool_it);
  } else if (is_slow && was_hot && !is_at_limit) {
    check.fail(fmt::format("{} of {}: heat holds it down", finding, format_rate(highest_hz, "Hz")),
               cool_it);
  } else if (is_slow && !saw("power_cap")) {
    check.fail(fmt::format("{} of {}, though neither power nor heat limits it", finding,
                           format_rate(highest_hz, "Hz")),
               saw("hardware_slowdown") ? "the board slowed it: check its power cables and supply"
                                        : "its clock may be locked: sudo nvidia-smi -rgc");
  } else if (result->status() != v1::RESULT_STATUS_OK) {
    check.leave_untested(finding + ", but the load did not run to its end");
  } else if (!has_reasons && !seen.has_thermal_share()) {
    check.leave_untested(finding + ", but whether heat slowed it cannot be read");
  } else {
    check.pass(was_hot ? finding + "; heat held its clock down at times" : finding);
  }
}

// A job that failed for a wrong result, or through its device, has failed a check of its own.
void examine_completion(v1::NodeAcceptance& acceptance, std::span<const v1::Job> unsuccessful) {
  std::vector<std::string> unfinished;
  for (const v1::Job& job : unsuccessful) {
    const bool has_own_check = std::ranges::any_of(acceptance.results(), [&](const auto& result) {
      return result.job_id() == job.id() && (result.status() == v1::RESULT_STATUS_INVALID ||
                                             result.failure_cause() == v1::FAILURE_CAUSE_DEVICE ||
                                             result.failure_cause() == v1::FAILURE_CAUSE_NO_DEVICE);
    });
    if (!has_own_check) {
      unfinished.push_back(fmt::format("{} {} ({})", job.device().name(), job.spec().suite_entry(),
                                       last_word(v1::JobState_Name(job.state()))));
    }
  }
  if (!unfinished.empty()) {
    Examination(acceptance, completion_check)
        .leave_untested("these did not finish: " + some_of(unfinished));
  }
}

void conclude(v1::NodeAcceptance& acceptance) {
  std::vector<std::string> failed;
  std::vector<std::string> lacking;
  int passed = 0;
  for (const v1::AcceptanceCheck& check : acceptance.checks()) {
    const std::string name = (check.has_device() ? check.device().name() + " " : "") + check.name();
    if (check.outcome() == v1::OUTCOME_PASSED) {
      ++passed;
    } else if (check.outcome() == v1::OUTCOME_FAILED) {
      failed.push_back(name);
    } else if (check.name() == memory_check || check.name() == arithmetic_check ||
               check.name() == completion_check) {
      lacking.push_back(name);
    }
  }
  std::string verdict = "passed";
  acceptance.set_outcome(v1::OUTCOME_PASSED);
  if (!failed.empty()) {
    verdict = "failed: " + some_of(failed);
    acceptance.set_outcome(v1::OUTCOME_FAILED);
  } else if (!acceptance.has_finished_at() || !lacking.empty()) {
    verdict = acceptance.has_finished_at() ? "is not accepted, for want of " + some_of(lacking)
                                           : "is still being tested";
    acceptance.set_outcome(v1::OUTCOME_NOT_TESTED);
  }
  acceptance.set_summary(fmt::format("{} {} ({} passed, {} failed, {} not tested)",
                                     acceptance.node(), verdict, passed, failed.size(),
                                     acceptance.checks_size() - passed - std::ssize(failed)));
}

}  // namespace

void judge_acceptance(v1::NodeAcceptance& acceptance, const FindPeers& find_peers,
                      std::span<const v1::Job> unsuccessful) {
  std::vector<Candidate> all;
  for (const v1::Device& device : acceptance.devices()) {
    all.push_back({device, {}});
    for (const v1::Result& result : acceptance.results()) {
      if (result.device().id() == device.id()) {
        all.back().results.push_back(&result);
      }
    }
  }
  examine_inventory(acceptance, all);
  for (const v1::Result& result : acceptance.results()) {
    if (std::ranges::count(acceptance.devices(), result.device().id(), &v1::Device::id) == 0) {
      Examination(acceptance, result.suite_entry()).has_valid(&result);
    }
  }
  for (const Candidate& candidate : all) {
    if (candidate.device.state() == v1::DEVICE_STATE_UNAVAILABLE) {
      Examination(acceptance, "presence", &candidate.device)
          .fail(candidate.device.unavailable_reason(),
                "see the kernel's log, and 'benchctl doctor'");
    }
    examine_memory(acceptance, candidate);
    examine_arithmetic(acceptance, candidate);
    examine_heat(acceptance, candidate);
    examine_speeds(acceptance, candidate, find_peers);
    examine_counters(acceptance, candidate, all);
  }
  examine_completion(acceptance, unsuccessful);
  Examination(acceptance, "NVLink bandwidth")
      .leave_untested("benchd copies nothing between GPUs; nvbandwidth and nccl-tests do");
  Examination(acceptance, "InfiniBand bandwidth")
      .leave_untested("benchd sends nothing between nodes; perftest does");
  conclude(acceptance);
}

}  // namespace benchd::server
