#include "kernels/workloads/nbody/workload.h"

#include <set>

#include "common/error.h"
#include "kernels/harness/protocol/declarations.h"
#include "kernels/workloads/nbody/body_file.h"
#include "kernels/workloads/nbody/cpu_kernels.h"
#include "kernels/workloads/nbody/plummer.h"
#include "kernels/workloads/nbody/reference.h"
#include "kernels/workloads/nbody/validation.h"

namespace benchd::nbody {
namespace {

constexpr const char* headline = "interactions_per_s";

Setup setup_of(const harness::Parameters& params) {
  return {.count = params.count("n"),
          .dt = params.real("dt"),
          .softening = params.real("softening"),
          .is_fp64 = params.text("precision") == "fp64"};
}

std::size_t real_bytes(const Setup& setup) {
  return setup.is_fp64 ? sizeof(double) : sizeof(float);
}

harness::MemoryNeed memory_need(const Setup& setup, const harness::Parameters& params) {
  // The host keeps the input, three states and a staging copy, all in fp64.
  constexpr std::size_t host_bytes_per_body = 5 * (sizeof(Body) + sizeof(Vec3));
  // Five vectors of four; on the CPU, each band of pairs also has its own accelerations.
  const std::size_t device_reals =
      20 + (params.has("threads") ? 3 * band_count(params.count("threads")) : 0);
  return {.host_bytes = setup.count * host_bytes_per_body,
          .device_bytes = setup.count * device_reals * real_bytes(setup),
          // Seven vectors of four, and three tolerances.
          .soak_bytes = setup.count * 31 * real_bytes(setup)};
}

// Sums over bodies are in fp64 whatever the precision.
class EnergyLog {
 public:
  std::map<std::string, double> observe(const Bodies& bodies,
                                        const std::vector<double>& potentials) {
    const double kinetic = kinetic_energy(bodies);
    double potential = 0;
    for (std::size_t i = 0; i < bodies.size(); ++i) {
      potential += bodies[i].mass * potentials[i] / 2;
    }
    const double energy = kinetic + potential;
    const double initial = initial_energy_.value_or(energy);
    initial_energy_ = initial;
    const Vec3 centre = centre_of_mass(bodies);
    return {{"kinetic", kinetic},
            {"potential", potential},
            {"de_over_e0", energy == initial ? 0 : (energy - initial) / initial},
            {"centre_of_mass_x", centre.x},
            {"centre_of_mass_y", centre.y},
            {"centre_of_mass_z", centre.z}};
  }

 private:
  std::optional<double> initial_energy_;
};

// Runs and times the steps, and reports what is observed on the way.
Evidence integrate(harness::CaseRun& run, Integrator& integrator, const Bodies& initial) {
  const std::uint64_t steps = run.params().count("steps");
  Evidence evidence;
  EnergyLog log;
  const auto observe = [&](std::uint64_t step) {
    evidence.last = integrator.state();
    evidence.potentials = integrator.potentials();
    const auto observed = log.observe(evidence.last.bodies, evidence.potentials);
    run.trace(step, observed);
    if (step == 0) {
      evidence.first = evidence.last;
    }
    if (step == steps) {
      for (const auto& [name, value] : observed) {
        run.output(name, value);
      }
      integrator.step();
      evidence.next = integrator.state();
    }
  };
  run.measure(harness::Steps{.count = steps,
                             .reset = [&] { integrator.load(initial); },
                             .step = [&] { integrator.step(); },
                             .observe = observe,
                             .batch = [&](std::uint64_t count) { integrator.take_steps(count); }},
              integrator.outputs());
  return evidence;
}

void judge(harness::CaseRun& run, const Setup& setup, const Bodies& initial,
           const Evidence& evidence) {
  for (const Finding& finding : validate(setup, initial, evidence)) {
    run.check(finding.name, finding.error, finding.tolerance);
  }
  if (!run.is_valid_so_far() && diverges(setup, initial, run.params().count("steps") + 1)) {
    fail(ErrorKind::invalid_input,
         "the bodies collide or leave the range of {}, in the reference too; change --dt, "
         "--softening or the units",
         run.params().text("precision"));
  }
}

// Orbits are chaotic, so only a single step can be held to an earlier one.
void soak_first_step(harness::CaseRun& run, const Setup& setup, Integrator& integrator,
                     const Bodies& initial) {
  integrator.load(initial);
  Evidence evidence;
  evidence.first = evidence.last = integrator.state();
  evidence.potentials = integrator.potentials();
  run.keep_state();
  integrator.step();
  evidence.next = integrator.state();
  judge(run, setup, initial, evidence);
  run.soak(integrator.sums_in_any_order() ? reordering_tolerances(setup, evidence)
                                          : harness::Tolerances{});
}

void report_work(harness::CaseRun& run, const Setup& setup, const Integrator& integrator) {
  const auto count = static_cast<double>(setup.count);
  run.rate(headline, count * count);
  // A pull is 19 operations, counting the reciprocal square root as one; both ways, it is 26.
  const double operations_per_pull = integrator.visits_pairs_once() ? 13 : 19;
  // Mass, position, velocity and acceleration are read, and the last three written.
  constexpr double reals_moved_per_body = 19;
  run.work(operations_per_pull * count * (count - 1),
           reals_moved_per_body * count * static_cast<double>(real_bytes(setup)));
}

void save_bodies(harness::CaseRun& run, const Bodies& bodies, const std::vector<std::string>& ids) {
  std::string text;
  for (std::size_t i = 0; i < bodies.size(); ++i) {
    text += format_body(ids.empty() ? unnamed_body : ids[i], bodies[i]);
  }
  run.save("bodies.txt", text);
}

class NbodyWorkload final : public harness::Workload {
 public:
  explicit NbodyWorkload(Variants variants) : variants_(std::move(variants)) {}

  [[nodiscard]] v1::Workload describe() const override;
  harness::MemoryNeed plan(harness::Case& planned, const harness::PlanContext& context) override;
  void run(harness::CaseRun& run) override;

 private:
  const BodyFile& read_once(const std::string& sha256, const harness::InputFiles& inputs);
  void require_computable_once(const Setup& setup);

  Variants variants_;
  std::string file_sha256_;
  BodyFile file_;
  // The precisions and softenings with which file_ is known to be computable.
  std::set<std::pair<bool, double>> checked_setups_;
};

v1::Workload NbodyWorkload::describe() const {
  v1::Workload workload;
  workload.set_name("nbody");
  workload.set_description("Direct-summation gravity with velocity Verlet (the NBabel benchmark)");
  workload.set_problem_version(1);
  workload.set_default_variant("tuned");
  workload.set_baseline_variant("classic");
  const std::vector<v1::Parameter> parameters{
      harness::parameter({.name = "n",
                          .description = "Bodies in a generated Plummer sphere",
                          .type = v1::PARAMETER_TYPE_INTEGER,
                          .defaults = {"16384"},
                          .minimum = 2,
                          .maximum = 2e9}),
      harness::input_parameter("Bodies from a file, one a line: [id] mass x y z vx vy vz"),
      harness::parameter({.name = "steps",
                          .description = "Time steps; 1000 is the full NBabel run",
                          .type = v1::PARAMETER_TYPE_INTEGER,
                          .defaults = {"100"},
                          .minimum = 0,
                          .maximum = 1e9}),
      harness::parameter({.name = "dt",
                          .description = "Length of a time step",
                          .type = v1::PARAMETER_TYPE_REAL,
                          .defaults = {"0.001"},
                          .minimum = 1e-15,
                          .maximum = 1e15}),
      harness::parameter({.name = "softening",
                          .description = "The e of r^2 + e^2",
                          .type = v1::PARAMETER_TYPE_REAL,
                          .defaults = {"0"},
                          .minimum = 0,
                          .maximum = 1e12}),
      harness::precision_parameter({"fp32", "fp64"}),
      harness::seed_parameter(),
      harness::save_parameter("Keep the final bodies, in the input format"),
      harness::target_error_parameter(),
      harness::max_time_parameter("2"),
  };
  harness::add_parameters(workload, parameters);
  *workload.add_metrics() =
      harness::rate_metric(headline, "interactions/s", "N^2 over the time of one step");
  harness::add_variants(workload, variants_);
  return workload;
}

harness::MemoryNeed NbodyWorkload::plan(harness::Case& planned,
                                        const harness::PlanContext& context) {
  harness::Parameters& params = planned.params;
  if (params.has("input")) {
    const BodyFile& file = read_once(params.text("input"), context.inputs);
    if (context.given.has("n") && params.count("n") != file.bodies.size()) {
      fail(ErrorKind::invalid_input, "--n is {}, but {} has {} bodies; give --n or --input",
           params.text("n"), file.name, file.bodies.size());
    }
    params.set("n", file.bodies.size());
    params.erase("seed");
    require_computable_once(setup_of(params));
  }
  const Setup setup = setup_of(params);
  harness::require_buffer(context.device, 4 * setup.count * real_bytes(setup));
  return memory_need(setup, params);
}

void NbodyWorkload::run(harness::CaseRun& run) {
  const harness::Parameters& params = run.params();
  const Setup setup = setup_of(params);
  BodyFile generated;
  const BodyFile& initial = *run.set_up([&]() -> const BodyFile* {
    if (params.has("input")) {
      return &read_once(params.text("input"), run.inputs());
    }
    generated.bodies = make_plummer_sphere(setup.count, params.count("seed"));
    return &generated;
  });
  const auto integrator = run.set_up(
      [&] { return harness::find_variant(variants_, run.variant()).prepare(run.device(), setup); });

  const Evidence evidence = integrate(run, *integrator, initial.bodies);
  judge(run, setup, initial.bodies, evidence);
  report_work(run, setup, *integrator);
  if (params.boolean("save")) {
    save_bodies(run, evidence.last.bodies, initial.ids);
  }
  if (run.soaks()) {
    soak_first_step(run, setup, *integrator, initial.bodies);
  }
}

const BodyFile& NbodyWorkload::read_once(const std::string& sha256,
                                         const harness::InputFiles& inputs) {
  if (sha256 != file_sha256_) {
    file_ = read_bodies(inputs.at(sha256));
    file_sha256_ = sha256;
    checked_setups_.clear();
  }
  return file_;
}

void NbodyWorkload::require_computable_once(const Setup& setup) {
  if (!checked_setups_.emplace(setup.is_fp64, setup.softening).second) {
    return;
  }
  if (setup.is_fp64) {
    require_computable<double>(file_, setup.softening);
  } else {
    require_computable<float>(file_, setup.softening);
  }
}

}  // namespace

std::shared_ptr<harness::Workload> make_workload(Variants variants) {
  return std::make_shared<NbodyWorkload>(std::move(variants));
}

}  // namespace benchd::nbody
