#include "kernels/workloads/burn/workload.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <functional>
#include <thread>

#include "kernels/harness/measure/exercise.h"
#include "kernels/harness/protocol/declarations.h"
#include "kernels/workloads/burn/findings.h"
#include "kernels/workloads/burn/reference.h"

namespace benchd::burn {
namespace {

// Of the hottest unit, for the three of the unit whose turn it is. The turn is so short that a GPU
// stays at its power limit throughout.
constexpr std::size_t heating_launches = 9;
// Two, so that even one or two cores can outvote a single wrong result.
constexpr std::size_t voting_launches = 2;
// The last fifth of each minute is pulsed, or of each duration if that is shorter.
constexpr double pulsed_share = 0.2;
constexpr double longest_phase_cycle_s = 60;
// Half of each is idle. Supplies and regulators are weakest at different ones.
constexpr std::array pulse_periods_s{0.02, 0.1, 0.5};
// By then the launches have grown to their length.
constexpr std::size_t settling_turns = 4;
// The gauges lag.
constexpr double settling_s = 0.5;

// Other GPUs' workers have the same, and so pulse in step.
double wall_clock_s() {
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

void count_work(const Trial& trial, const Outcome& outcome, harness::Exercise::Turn& turn) {
  turn.work = static_cast<double>(outcome.marks.size()) * trial.repetitions *
              describe_unit(trial.unit).operations();
  turn.seconds = outcome.seconds;
}

class Burn {
 public:
  Burn(Burner& burner, std::vector<Unit> units, const harness::Parameters& params, bool is_cpu)
      : burner_(burner),
        units_(std::move(units)),
        phase_cycle_s_(std::min(longest_phase_cycle_s, params.real("duration"))),
        pulses_(params.text("pulse") == "on"),
        launch_s_(is_cpu ? 4e-3 : 1e-3),
        random_(params.count("seed")),
        findings_(is_cpu ? "core" : "SM"),
        noise_(is_cpu ? 0 : 2 * echo_bytes / sizeof(std::uint64_t)) {
    std::ranges::generate(noise_, [&] { return random_.below(SIZE_MAX); });
    repetitions_.fill(1);
    prepare_turn();
  }

  harness::Exercise::Turn take_turn(const sensors::Gauges& now, v1::Validation& validation) {
    const double wall_s = wall_clock_s();
    if (pulses_ && turns_ >= settling_turns &&
        std::fmod(wall_s, phase_cycle_s_) >= (1 - pulsed_share) * phase_cycle_s_) {
      return pulse(wall_s, validation);
    }
    if (harness::steady_seconds() >= steady_since_s_ + settling_s) {
      power_w_.add(now.power_w);
      clock_hz_.add(now.clock_hz);
    }
    const Unit unit = units_[turns_++ % units_.size()];
    const std::array trials{trial(units_.back(), heating_, heating_launches),
                            trial(unit, exact_, exact_.fingerprint ? 1 : voting_launches),
                            trial(unit, full_, voting_launches)};
    const std::optional<std::uint64_t> fingerprint = exact_.fingerprint;
    burner_.start(trials);
    harness::Exercise::Turn turn;
    prepare_turn();
    copy_over_link(turn, validation);
    const std::vector<Outcome> outcomes = burner_.finish();
    for (std::size_t i = 0; i < trials.size(); ++i) {
      judge(trials.at(i), i == 1 ? fingerprint : std::nullopt, outcomes.at(i), turn, validation);
    }
    fit_repetitions(trials.back(), outcomes.back());
    fit_repetitions(trials.front(), outcomes.front());
    if (turns_ > settling_turns) {
      count_work(trials.front(), outcomes.front(), turn);
    }
    return turn;
  }

  [[nodiscard]] const Findings& findings() const { return findings_; }

  void report(harness::CaseRun& run) const {
    std::vector<const char*> names(units_.size());
    std::ranges::transform(units_, names.begin(), [](Unit one) { return describe_unit(one).name; });
    run.detail("units", fmt::to_string(fmt::join(names, " ")));
    run.output("pulses", static_cast<double>(pulse_count_));
    if (burner_.cores() > 0) {
      run.output("cores_tested", static_cast<double>(findings_.cores_tested()));
      if (findings_.cores_tested() < burner_.cores()) {
        run.flag("partial");
      }
    }
    for (const auto& [name, value] : {std::pair("steady_power_w", power_w_.value()),
                                      std::pair("steady_clock_hz", clock_hz_.value())}) {
      if (value) {
        run.output(name, *value);
      }
    }
  }

 private:
  void prepare_turn() {
    const Unit unit = units_[turns_ % units_.size()];
    heating_ = random_operands(units_.back(), random_);
    exact_ = exact_operands(unit, random_);
    full_ = random_operands(unit, random_);
  }

  [[nodiscard]] Trial trial(Unit unit, const Operands& operands, std::size_t launches) const {
    return {unit, operands.bytes, repetitions_.at(static_cast<std::size_t>(unit)), launches};
  }

  // Odd, or an error in every repetition could overflow to nothing.
  void fit_repetitions(const Trial& trial, const Outcome& outcome) {
    const double growth = launch_s_ * static_cast<double>(trial.launches) / outcome.seconds;
    const double fitting = trial.repetitions * std::clamp(growth, 0.5, 64.0);
    repetitions_.at(static_cast<std::size_t>(trial.unit)) =
        static_cast<std::uint32_t>(std::min(fitting, 1e5)) | 1U;
  }

  void judge(const Trial& trial, std::optional<std::uint64_t> fingerprint, const Outcome& outcome,
             harness::Exercise::Turn& turn, v1::Validation& validation) {
    turn.launches += trial.launches;
    turn.wrong_launches += findings_.judge(trial, fingerprint, outcome.marks, validation);
    turn.fraction_done =
        static_cast<double>(turns_) / static_cast<double>(settling_turns + 2 * units_.size());
  }

  // From another place each time, so that a copy that did nothing is wrong.
  void copy_over_link(harness::Exercise::Turn& turn, v1::Validation& validation) {
    if (noise_.empty()) {
      return;
    }
    const auto sent =
        std::as_bytes(std::span(noise_).subspan(turns_ % (noise_.size() / 2))).first(echo_bytes);
    ++turn.launches;
    turn.wrong_launches += findings_.judge_echo(sent, burner_.echo(sent), validation) ? 1 : 0;
  }

  harness::Exercise::Turn pulse(double wall_s, v1::Validation& validation) {
    const double period_s =
        pulse_periods_s.at(static_cast<std::size_t>(wall_s) % pulse_periods_s.size());
    const std::array trials{trial(units_.back(), heating_,
                                  static_cast<std::size_t>(std::ceil(period_s / 2 / launch_s_)))};
    std::this_thread::sleep_for(
        std::chrono::duration<double>(period_s - std::fmod(wall_s, period_s)));
    burner_.start(trials);
    const Outcome outcome = burner_.finish().front();
    harness::Exercise::Turn turn;
    judge(trials.front(), std::nullopt, outcome, turn, validation);
    count_work(trials.front(), outcome, turn);
    ++pulse_count_;
    steady_since_s_ = harness::steady_seconds();
    return turn;
  }

  Burner& burner_;
  std::vector<Unit> units_;
  double phase_cycle_s_;
  bool pulses_;
  double launch_s_;
  harness::Random random_;
  Findings findings_;
  std::vector<std::uint64_t> noise_;

  std::array<std::uint32_t, unit_count> repetitions_{};
  // Of the next turn, and made while the device works on the one before.
  Operands heating_;
  Operands exact_;
  Operands full_;
  std::size_t turns_ = 0;
  std::size_t pulse_count_ = 0;
  double steady_since_s_ = harness::steady_seconds();
  sensors::Mean power_w_;
  sensors::Mean clock_hz_;
};

std::vector<Unit> chosen_units(const Burner& burner, const std::string& name) {
  std::vector<Unit> units = burner.units();
  std::erase_if(units,
                [&](Unit unit) { return name != "all" && name != describe_unit(unit).name; });
  if (units.empty()) {
    fail(ErrorKind::invalid_input, "this device has no {} unit through this back end", name);
  }
  return units;
}

class BurnWorkload final : public harness::Workload {
 public:
  explicit BurnWorkload(Variants variants) : variants_(std::move(variants)) {}

  [[nodiscard]] v1::Workload describe() const override {
    v1::Workload workload;
    workload.set_name("burn");
    workload.set_description("Finds and locates wrong arithmetic, in every unit, at full power");
    workload.set_problem_version(1);
    workload.set_default_variant("tuned");
    std::vector<std::string> units{"all"};
    for (std::size_t unit = 0; unit < unit_count; ++unit) {
      units.emplace_back(describe_unit(static_cast<Unit>(unit)).name);
    }
    harness::add_parameters(
        workload, {harness::parameter({.name = "unit",
                                       .description = "Test only this unit and format",
                                       .type = v1::PARAMETER_TYPE_CHOICE,
                                       .defaults = {"all"},
                                       .choices = units}),
                   harness::parameter(
                       {.name = "pulse",
                        .description = "Whether the load goes on and off for a fifth of the time",
                        .type = v1::PARAMETER_TYPE_CHOICE,
                        .defaults = {"on"},
                        .choices = {"on", "off"}}),
                   harness::seed_parameter()});
    *workload.add_metrics() =
        harness::rate_metric("flops_per_s", "FLOP/s", "Of the hottest unit, while that runs");
    harness::add_variants(workload, variants_);
    return workload;
  }

  harness::MemoryNeed plan(harness::Case& planned, const harness::PlanContext& context) override {
    // Every core, even under a quota.
    if (planned.params.has("threads") && !context.given.has("threads")) {
      planned.params.set("threads", context.device.spec().compute_units());
    }
    if (!planned.params.has("duration")) {
      planned.params.set("duration", "30");
    }
    return {.host_bytes = 4 * echo_bytes, .device_bytes = 2 * echo_bytes};
  }

  void run(harness::CaseRun& run) override {
    const v1::WorkerDevice& device = run.device().description();
    const auto burner = run.set_up([&] {
      return harness::find_variant(variants_, run.variant()).prepare(run.device(), device);
    });
    Burn burn(*burner, chosen_units(*burner, run.params().text("unit")), run.params(),
              device.kind() == v1::DEVICE_KIND_CPU);
    run.exercise(
        {.take_turn = std::bind_front(&Burn::take_turn, &burn),
         .explain = [&](const v1::Validation& found) { return burn.findings().explain(found); },
         .work_per_launch = 1e9});
    burn.report(run);
  }

 private:
  Variants variants_;
};

}  // namespace

std::shared_ptr<harness::Workload> make_workload(Variants variants) {
  return std::make_shared<BurnWorkload>(std::move(variants));
}

}  // namespace benchd::burn
