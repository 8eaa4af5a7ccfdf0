#include "kernels/bem/cases.h"

#include "kernels/bem/point_file.h"
#include "kernels/bem/validation.h"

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

}  // namespace

void run_boundary(harness::CaseRun& run, Engine& engine, const Space& space, const Setup& setup) {
  Matrix matrix = run.set_up([&] { return Matrix(engine, space, setup); });
  run.measure([&] { matrix.launch(); });

  const Reference reference(space, setup.op, setup.wavenumber);
  MatrixSurvey survey(space, reference);
  matrix.read_rows(
      [&](int row, std::span<const Complex> entries) { survey.add_row(row, entries); });
  run.check("touching_entries", survey.touching_error(), tolerance(setup.is_fp64));
  run.check("sampled_entries", survey.sampled_error(), tolerance(setup.is_fp64));
  run.output("frobenius", survey.frobenius());
  output_complex(run, "trace", survey.trace());
  output_complex(run, "bilinear", survey.bilinear());
  report_boundary_work(run, space, setup);
}

void run_potential(harness::CaseRun& run, Engine& engine, const Space& space, const Setup& setup,
                   const std::vector<Vec3>& points) {
  const std::vector<double> ones(space.size(), 1);
  const std::vector<Complex> field = [&] {
    Potential timed = run.set_up([&] { return Potential(engine, space, setup, ones, points); });
    run.measure([&] { timed.launch(); });
    return timed.read();
  }();
  const Reference reference(space, setup.op, setup.wavenumber);
  run.check("sampled_points", field_error(reference, ones, points, field),
            tolerance(setup.is_fp64));

  if ((run.params().has("input") || run.params().has("points-file")) &&
      any_near_surface(space.mesh(), points)) {
    run.flag("near_surface");
  }
  output_probes(run, engine, space, setup, reference);
  report_potential_work(run, space, setup, static_cast<double>(points.size()));
  if (run.params().boolean("save")) {
    save_field(run, points, field);
  }
}

}  // namespace benchd::bem
