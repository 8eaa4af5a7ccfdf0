#include "kernels/workloads/bem/cases.h"

#include <algorithm>
#include <numeric>

#include "common/error.h"
#include "kernels/harness/base/random.h"
#include "kernels/workloads/bem/point_file.h"
#include "kernels/workloads/bem/validation.h"

namespace benchd::bem {
namespace {

// A root, a sine and a cosine count as one operation each.
double operations_per_green(const Operator& op, bool with_slope) {
  constexpr double inverse_distance = 10;
  if (op.oscillates) {
    return inverse_distance + 6 + (with_slope ? 7 : 0);
  }
  return inverse_distance + (with_slope ? 2 : 0);
}

void report_boundary_work(harness::CaseRun& run, const Space& space, const Setup& setup) {
  const Census census = take_census(space.surface());
  const double regular = census.regular_evaluations();
  const double singular = census.singular_evaluations();
  run.rate(headline, regular + singular);
  const double green = operations_per_green(setup.op, setup.op.uses_gradient);
  const auto parts = static_cast<double>(setup.op.parts());
  const double size = space.size();
  run.work(regular * (setup.op.is_symmetric() ? 0.5 : 1) * (green + 6 * parts) +
               singular * (green + 18 + 22 * parts),
           size * size * parts * static_cast<double>(setup.real_bytes()));
}

void report_potential_work(harness::CaseRun& run, const Space& space, const Setup& setup,
                           double points) {
  const Operator& op = setup.op;
  const double sources = 6.0 * space.mesh().size();
  run.rate(headline, sources * points);
  const auto reals = static_cast<double>(op.components() * op.parts());
  const auto products = static_cast<double>(op.components());
  const bool with_slope = op.uses_gradient || op.uses_rwg;
  run.work(
      sources * points *
          (operations_per_green(op, with_slope) + 2 * reals + (with_slope ? 2 + 3 * products : 0)),
      (sources * (with_slope ? 7 : 4) + points * (3 + reals)) *
          static_cast<double>(setup.real_bytes()));
}

void output_complex(harness::CaseRun& run, const std::string& name, Complex value) {
  run.output(name + "_re", value.real());
  run.output(name + "_im", value.imag());
}

// The four points are fixed, so a user's surface may be too far from them to give these outputs.
void output_probes(harness::CaseRun& run, Engine& engine, const Space& space, const Setup& setup,
                   const Reference& reference) {
  const Frame& frame = space.surface().frame;
  for (const Vec3& point : probe_points()) {
    const double reach = norm(point - frame.centre);
    if (reach > longest_reach * frame.unit || setup.wavenumber * reach > longest_phase(setup)) {
      return;
    }
  }
  const std::vector<double> v = v_coefficients(space);
  Potential probe(engine, space, setup, v, probe_points());
  probe.launch();
  const std::vector<Complex> probed = probe.read();
  if (is_singular(reference, space.mesh(), v, probe_points(), probed, setup.is_fp64)) {
    return;
  }
  run.check("output_points", field_error(reference, v, probe_points(), probed),
            tolerance(setup.is_fp64));
  const std::size_t components = setup.op.components();
  for (std::size_t i = 0; i < probed.size(); ++i) {
    output_complex(run, fmt::format("field_{}_{}", i / components, i % components), probed[i]);
  }
}

void save_field(harness::CaseRun& run, const std::vector<Vec3>& points,
                std::span<const Complex> field) {
  constexpr std::size_t batch_bytes = std::size_t{1} << 20;
  const std::size_t components = field.size() / points.size();
  std::string text = format_field_header(components);
  for (std::size_t i = 0; i < points.size(); ++i) {
    text += format_field_row(points[i], field.subspan(i * components, components));
    if (text.size() >= batch_bytes || i + 1 == points.size()) {
      run.save("field.csv", std::exchange(text, {}));
    }
  }
}

harness::Outputs one_output(const char* name, harness::Region region, const Setup& setup) {
  return {
      .buffers = {{.name = name, .region = region, .format = harness::real_format(setup.is_fp64)}}};
}

// The reference can afford few points. So the device computes all of them once more, shuffled,
// which gives each to another thread and another place in memory.
std::vector<Complex> field_in_other_order(Engine& engine, const Space& space, const Setup& setup,
                                          const std::vector<double>& coefficients,
                                          const std::vector<Vec3>& points) {
  std::vector<std::size_t> order(points.size());
  std::iota(order.begin(), order.end(), 0);
  harness::Random random(harness::fresh_seed());
  // Sattolo's shuffle leaves none in its place.
  for (std::size_t i = order.size() - 1; i > 0; --i) {
    std::swap(order[i], order[random.below(i)]);
  }
  std::vector<Vec3> shuffled(points.size());
  std::ranges::transform(order, shuffled.begin(), [&](std::size_t i) { return points[i]; });
  Potential potential(engine, space, setup, coefficients, shuffled);
  potential.launch();
  const std::vector<Complex> found = potential.read();
  const std::size_t components = setup.op.components();
  std::vector<Complex> field(found.size());
  for (std::size_t i = 0; i < order.size(); ++i) {
    std::copy_n(&found[i * components], components, &field[order[i] * components]);
  }
  return field;
}

double largest_of(std::span<const Complex> values) {
  return std::abs(std::ranges::max(values, {}, [](Complex z) { return std::norm(z); }));
}

}  // namespace

void run_boundary(harness::CaseRun& run, Engine& engine, const Space& space, const Setup& setup) {
  Matrix matrix = run.set_up([&] { return Matrix(engine, space, setup); });
  run.measure([&] { matrix.launch(); }, one_output("matrix", matrix.region(), setup));

  const Reference reference(space, setup.op, setup.wavenumber);
  MatrixSurvey survey(space, reference);
  matrix.read_rows(
      [&](int row, std::span<const Complex> entries) { survey.add_row(row, entries); });
  if (survey.is_singular(setup.is_fp64)) {
    fail(ErrorKind::invalid_input,
         "the matrix is not finite, in the reference too; do triangles of the surface overlap?");
  }
  run.check("touching_entries", survey.touching_error(), tolerance(setup.is_fp64));
  run.check("sampled_entries", survey.sampled_error(), tolerance(setup.is_fp64));
  run.output("frobenius", survey.frobenius());
  output_complex(run, "trace", survey.trace());
  output_complex(run, "bilinear", survey.bilinear());
  report_boundary_work(run, space, setup);
  // Atomics add an entry's shares in any order, and those that cancel may be as large as any entry.
  const double cancelled = 32 * harness::roundoff_of(setup.is_fp64) * survey.largest();
  run.soak({{"matrix",
             {.relative = tolerance(setup.is_fp64), .absolute = {cancelled / matrix.unit()}}}});
}

void run_potential(harness::CaseRun& run, Engine& engine, const Space& space, const Setup& setup,
                   const std::vector<Vec3>& points) {
  const std::vector<double> ones(space.size(), 1);
  const std::vector<Complex> again = field_in_other_order(engine, space, setup, ones, points);
  Potential timed = run.set_up([&] { return Potential(engine, space, setup, ones, points); });
  run.measure([&] { timed.launch(); }, one_output("field", timed.region(), setup));
  const std::vector<Complex> field = timed.read();

  const Reference reference(space, setup.op, setup.wavenumber);
  if (is_singular(reference, space.mesh(), ones, points, field, setup.is_fp64)) {
    fail(ErrorKind::invalid_input,
         "the field is not finite, in the reference too, at a point that lies on the surface");
  }
  run.check("sampled_points", field_error(reference, ones, points, field),
            tolerance(setup.is_fp64));
  // Where the sums cancel, their parts may be as large as the field is anywhere.
  const double scale = field_scale(reference, ones, points) + largest_of(again);
  harness::WorstError difference;
  for (std::size_t i = 0; i < field.size(); ++i) {
    difference.add(std::abs(field[i] - again[i]), scale);
  }
  run.check("shuffled_points", difference.value(), tolerance(setup.is_fp64));

  if ((run.params().has("input") || run.params().has("points-file")) &&
      any_near_surface(space.mesh(), points)) {
    run.flag("near_surface");
  }
  output_probes(run, engine, space, setup, reference);
  report_potential_work(run, space, setup, static_cast<double>(points.size()));
  if (run.params().boolean("save")) {
    save_field(run, points, field);
  }
  run.soak({{"field", {.absolute = {tolerance(setup.is_fp64) * scale / timed.unit()}}}});
}

}  // namespace benchd::bem
