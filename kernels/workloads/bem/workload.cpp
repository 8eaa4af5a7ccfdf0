#include "kernels/workloads/bem/workload.h"

#include <algorithm>

#include "common/error.h"
#include "kernels/harness/protocol/declarations.h"
#include "kernels/workloads/bem/cases.h"
#include "kernels/workloads/bem/mesh_file.h"
#include "kernels/workloads/bem/packed.h"
#include "kernels/workloads/bem/point_file.h"

namespace benchd::bem {
namespace {

constexpr double most_points = 1e9;

Setup setup_of(const harness::Parameters& params) {
  return {.op = *std::ranges::find(operators, params.text("operator"), &Operator::name),
          .wavenumber = params.has("wavenumber") ? params.real("wavenumber") : 0,
          .is_fp64 = params.text("precision") == "fp64",
          .vector_width =
              params.has("vector-width") ? static_cast<int>(params.count("vector-width")) : 1};
}

std::vector<v1::Parameter> problem_parameters() {
  const std::vector<std::string> kinds{"boundary", "potential"};
  std::vector<std::string> names(operators.size());
  std::ranges::transform(operators, names.begin(),
                         [](const Operator& op) { return std::string(op.name); });
  return {
      harness::parameter({.name = "kind",
                          .description = "A dense Galerkin matrix, or a field at points",
                          .type = v1::PARAMETER_TYPE_CHOICE,
                          .defaults = kinds,
                          .choices = kinds}),
      harness::parameter({.name = "operator",
                          .description = "The integral operator",
                          .type = v1::PARAMETER_TYPE_CHOICE,
                          .defaults = names,
                          .choices = names}),
      harness::parameter(
          {.name = "level",
           .description = "Refinements of the generated sphere, which has 8 x 4^level triangles",
           .type = v1::PARAMETER_TYPE_INTEGER,
           .defaults = {"5"},
           .minimum = 0,
           .maximum = 12}),
      harness::input_parameter("A mesh from a Gmsh, STL or OBJ file"),
      harness::parameter({.name = "wavenumber",
                          .description = "The k of Helmholtz's and Maxwell's operators",
                          .type = v1::PARAMETER_TYPE_REAL,
                          .defaults = {"1"},
                          .minimum = 0}),
      harness::parameter({.name = "points",
                          .description = "Random points at radius 0.5, for a potential",
                          .type = v1::PARAMETER_TYPE_INTEGER,
                          .defaults = {"10000"},
                          .minimum = 1,
                          .maximum = most_points}),
      harness::parameter({.name = "points-file",
                          .description = "A potential's points from a file, one a line: x y z",
                          .type = v1::PARAMETER_TYPE_FILE}),
      harness::precision_parameter({"fp32", "fp64"}),
      harness::seed_parameter(),
  };
}

// A CPU gets 64-byte vectors, which its driver splits if it must. A GPU's lanes are its work-items.
void resolve_vector_width(harness::Parameters& params, const v1::WorkerDevice& device) {
  if (params.has("vector-width") && params.text("vector-width") == "auto") {
    const std::uint64_t on_cpu = params.text("precision") == "fp64" ? 8 : 16;
    params.set("vector-width", device.kind() == v1::DEVICE_KIND_CPU ? on_cpu : 1);
  }
}

// `reach` is the distance from the surface's centre to the farthest point involved.
void require_computable(const Setup& setup, const Frame& frame, double reach) {
  if (reach > longest_reach * frame.unit) {
    fail(ErrorKind::invalid_input,
         "a point is {:.3g} from a surface only about {:.3g} wide; are both in the same units?",
         reach, 2 * frame.unit);
  }
  if (setup.op.uses_rwg && setup.wavenumber * frame.unit < 1e-9) {
    fail(ErrorKind::invalid_input,
         "Maxwell's operators need a --wavenumber of at least {:.3g} on this surface",
         1e-9 / frame.unit);
  }
  if (setup.wavenumber * reach > longest_phase(setup)) {
    fail(ErrorKind::unsupported,
         "a wavenumber of {} over a distance of {:.3g} is too many waves for {}", setup.wavenumber,
         reach, setup.is_fp64 ? "fp64" : "fp32; use --precision fp64");
  }
}

// The mesh, its topology, and the reference's lists.
constexpr std::uint64_t host_bytes_per_triangle = 300;

harness::MemoryNeed boundary_need(const Census& census, const Setup& setup,
                                  const v1::WorkerDevice& device) {
  const std::uint64_t side = matrix_side(census.unknowns(setup.op.uses_rwg));
  const std::uint64_t matrix = side * side * setup.op.parts() * setup.real_bytes();
  harness::require_buffer(device, matrix);
  const std::uint64_t packed =
      census.triangles * triangle_fields * 7 * setup.real_bytes() +
      census.touching_pairs() * (setup.real_bytes() * pair_fields * 3 + pair_indices * sizeof(int));
  return {.host_bytes = census.triangles * host_bytes_per_triangle + 2 * packed,
          .device_bytes = matrix + packed,
          .soak_bytes = matrix};
}

harness::MemoryNeed potential_need(const Census& census, const Setup& setup, std::uint64_t points,
                                   const v1::WorkerDevice& device) {
  const std::uint64_t sources = census.triangles * 6 * 4 * setup.real_bytes();
  const std::uint64_t positions = points * 3 * setup.real_bytes();
  const std::uint64_t field =
      points * setup.op.components() * setup.op.parts() * setup.real_bytes();
  harness::require_buffer(device, std::max({sources, positions, field}));
  const std::uint64_t packed = 2 * sources + positions + field;
  const std::uint64_t widened =
      points * (sizeof(Vec3) + setup.op.components() * 2 * sizeof(double));
  return {.host_bytes = census.triangles * host_bytes_per_triangle + packed + 2 * widened,
          .device_bytes = packed,
          .soak_bytes = field};
}

class BemWorkload final : public harness::Workload {
 public:
  BemWorkload(Variants variants, bool has_vector_width)
      : variants_(std::move(variants)), has_vector_width_(has_vector_width) {}

  [[nodiscard]] v1::Workload describe() const override;
  harness::MemoryNeed plan(harness::Case& planned, const harness::PlanContext& context) override;
  void run(harness::CaseRun& run) override;

 private:
  const Surface& surface_once(const std::string& sha256, const harness::InputFiles& inputs);
  const std::vector<Vec3>& points_once(const std::string& sha256,
                                       const harness::InputFiles& inputs);
  double plan_points(harness::Parameters& params, const harness::PlanContext& context,
                     const Frame& frame);

  Variants variants_;
  bool has_vector_width_;
  // Files, by their SHA-256.
  std::map<std::string, Surface> surfaces_;
  std::map<std::string, std::string> mesh_changes_;
  std::map<std::string, std::vector<Vec3>> points_;
};

v1::Workload BemWorkload::describe() const {
  v1::Workload workload;
  workload.set_name("bem");
  workload.set_description("Boundary-element matrices and potentials (the Bempp-cl benchmark)");
  workload.set_problem_version(1);
  workload.set_default_variant("tuned");
  harness::add_parameters(workload, problem_parameters());
  if (has_vector_width_) {
    *workload.add_parameters() =
        harness::parameter({.name = "vector-width",
                            .description = "Lanes of the OpenCL vector types",
                            .type = v1::PARAMETER_TYPE_CHOICE,
                            .role = v1::PARAMETER_ROLE_EXECUTION,
                            .defaults = {"auto"},
                            .choices = {"auto", "1", "4", "8", "16"}});
  }
  *workload.add_parameters() = harness::save_parameter("Keep a potential's field, as CSV");
  *workload.add_parameters() = harness::target_error_parameter();
  *workload.add_parameters() = harness::max_time_parameter("2");
  *workload.add_metrics() = harness::rate_metric(
      headline, "evaluations/s",
      "Green's functions in the quadrature, with no symmetry used, over the time");
  for (const char* column : {"backend", "platform", "precision"}) {
    workload.mutable_table()->add_columns(column);
  }
  harness::add_variants(workload, variants_);
  return workload;
}

harness::MemoryNeed BemWorkload::plan(harness::Case& planned, const harness::PlanContext& context) {
  harness::Parameters& params = planned.params;
  resolve_vector_width(params, context.device);
  if (!setup_of(params).op.oscillates) {
    params.erase("wavenumber");
  }
  const Setup setup = setup_of(params);

  Census census = sphere_census(static_cast<unsigned>(params.count("level")));
  Frame frame;
  if (params.has("input")) {
    if (context.given.has("level")) {
      fail(ErrorKind::invalid_input,
           "--level is for the generated sphere; give --level or --input");
    }
    params.erase("level");
    const Surface& surface = surface_once(params.text("input"), context.inputs);
    census = take_census(surface);
    frame = surface.frame;
  }
  if (census.unknowns(setup.op.uses_rwg) == 0) {
    fail(ErrorKind::unsupported,
         "no two triangles share an edge, so Maxwell's operators have no unknowns");
  }

  if (params.text("kind") == "potential") {
    require_computable(setup, frame, std::max(frame.unit, plan_points(params, context, frame)));
    return potential_need(census, setup, params.count("points"), context.device);
  }
  const bool wants_field = params.has("points-file") || params.boolean("save");
  if (wants_field && context.given.has("kind") && !context.swept.contains({"kind", "potential"})) {
    fail(ErrorKind::invalid_input, "--points-file and --save need --kind potential");
  }
  for (const char* name : {"points", "points-file", "seed", "save"}) {
    params.erase(name);
  }
  require_computable(setup, frame, frame.unit);
  return boundary_need(census, setup, context.device);
}

// Returns the distance from the surface's centre to the farthest of them.
double BemWorkload::plan_points(harness::Parameters& params, const harness::PlanContext& context,
                                const Frame& frame) {
  if (!params.has("points-file")) {
    return norm(frame.centre) + 0.5;
  }
  const std::vector<Vec3>& points = points_once(params.text("points-file"), context.inputs);
  if (context.given.has("points") && params.count("points") != points.size()) {
    fail(ErrorKind::invalid_input, "--points is {}, but {} has {}; give --points or --points-file",
         params.text("points"), context.inputs.at(params.text("points-file")).name, points.size());
  }
  params.set("points", points.size());
  params.erase("seed");
  double reach = 0;
  for (const Vec3& point : points) {
    reach = std::max(reach, norm(point - frame.centre));
  }
  return reach;
}

void BemWorkload::run(harness::CaseRun& run) {
  const harness::Parameters& params = run.params();
  const Setup setup = setup_of(params);
  const Surface surface = run.set_up([&] {
    return params.has("input") ? surface_once(params.text("input"), run.inputs())
                               : Surface(make_sphere(static_cast<unsigned>(params.count("level"))));
  });
  const Space space = run.set_up([&] { return Space(surface, setup.op.uses_rwg); });
  const auto engine = run.set_up(
      [&] { return harness::find_variant(variants_, run.variant()).prepare(run.device(), setup); });
  run.detail("triangles", std::to_string(surface.mesh.size()));
  run.detail("unknowns", std::to_string(space.size()));
  if (params.has("input") && !mesh_changes_.at(params.text("input")).empty()) {
    run.detail("mesh_changes", mesh_changes_.at(params.text("input")));
  }

  if (params.text("kind") == "boundary") {
    run_boundary(run, *engine, space, setup);
    return;
  }
  run_potential(run, *engine, space, setup, run.set_up([&] {
    return params.has("points-file") ? points_once(params.text("points-file"), run.inputs())
                                     : make_points(params.count("points"), params.count("seed"));
  }));
}

const Surface& BemWorkload::surface_once(const std::string& sha256,
                                         const harness::InputFiles& inputs) {
  if (!surfaces_.contains(sha256)) {
    MendedMesh read = read_mesh(inputs.at(sha256));
    surfaces_.emplace(sha256, Surface(std::move(read.mesh)));
    mesh_changes_[sha256] = std::move(read.changes);
  }
  return surfaces_.at(sha256);
}

const std::vector<Vec3>& BemWorkload::points_once(const std::string& sha256,
                                                  const harness::InputFiles& inputs) {
  if (!points_.contains(sha256)) {
    points_.emplace(sha256, read_points(inputs.at(sha256)));
  }
  return points_.at(sha256);
}

}  // namespace

std::shared_ptr<harness::Workload> make_workload(Variants variants) {
  return std::make_shared<BemWorkload>(std::move(variants), false);
}

std::shared_ptr<harness::Workload> make_opencl_workload(Variants variants) {
  return std::make_shared<BemWorkload>(std::move(variants), true);
}

}  // namespace benchd::bem
