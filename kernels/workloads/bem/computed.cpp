#include "kernels/workloads/bem/computed.h"

#include <algorithm>
#include <cstring>

#include "kernels/workloads/bem/packed.h"

namespace benchd::bem {
namespace {

// Where the numbers of an array stand, in reals.
struct Spacing {
  std::size_t stride;
  // From a number's real part to its imaginary one; 0 if it has none.
  std::size_t imaginary;
};

template <typename Real>
void widen_from(const std::byte* bytes, Spacing spacing, double unit, std::span<Complex> numbers) {
  const auto read = [&](std::size_t index) {
    Real value;
    std::memcpy(&value, bytes + index * sizeof(Real), sizeof(Real));
    return unit * value;
  };
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    const std::size_t index = i * spacing.stride;
    numbers[i] = {read(index), spacing.imaginary == 0 ? 0 : read(index + spacing.imaginary)};
  }
}

auto widener(const Setup& setup) { return setup.is_fp64 ? widen_from<double> : widen_from<float>; }

// Kernels work in the frame's units. A single layer's potential is a length, and the others are
// pure numbers; a matrix is that times an area.
double potential_unit(const Space& space, const Operator& op) {
  return op.uses_gradient || op.uses_rwg ? 1 : space.surface().frame.unit;
}

}  // namespace

Matrix::Matrix(Engine& engine, const Space& space, const Setup& setup)
    : setup_(setup),
      size_(space.size()),
      unit_(potential_unit(space, setup.op) * std::pow(space.surface().frame.unit, 2)),
      computation_(engine.load(pack_matrix(space, setup, engine.tiling()))) {}

void Matrix::read_rows(const std::function<void(int, std::span<const Complex>)>& visit) {
  constexpr std::size_t batch_bytes = std::size_t{8} << 20;
  const std::size_t parts = setup_.op.parts();
  const std::size_t row_bytes = matrix_side(size_) * parts * setup_.real_bytes();
  const std::size_t batch_rows = std::clamp<std::size_t>(batch_bytes / row_bytes, 1, size_);
  Bytes batch(batch_rows * row_bytes);
  std::vector<Complex> entries(size_);
  for (std::size_t row = 0; row < size_; ++row) {
    if (row % batch_rows == 0) {
      computation_->download(row * row_bytes,
                             std::span(batch).first(std::min(batch_rows, size_ - row) * row_bytes));
    }
    widener(setup_)(&batch[row % batch_rows * row_bytes], {parts, parts - 1}, unit_, entries);
    visit(static_cast<int>(row), entries);
  }
}

Potential::Potential(Engine& engine, const Space& space, const Setup& setup,
                     const std::vector<double>& coefficients, const std::vector<Vec3>& points)
    : setup_(setup), count_(points.size()), unit_(potential_unit(space, setup.op)) {
  PackedPotential packed = pack_potential(space, setup, engine.tiling(), coefficients, points);
  padded_count_ = packed.sizes.point_count;
  computation_ = engine.load(std::move(packed));
}

std::vector<Complex> Potential::read() {
  const std::size_t components = setup_.op.components();
  const std::size_t plane = setup_.op.parts() * padded_count_;
  Bytes bytes(components * plane * setup_.real_bytes());
  computation_->download(0, bytes);
  std::vector<Complex> field(count_ * components);
  const Spacing across_components{plane, setup_.op.oscillates ? padded_count_ : 0};
  for (std::size_t point = 0; point < count_; ++point) {
    widener(setup_)(&bytes[point * setup_.real_bytes()], across_components, unit_,
                    std::span(field).subspan(point * components, components));
  }
  return field;
}

}  // namespace benchd::bem
