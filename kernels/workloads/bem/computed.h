#pragma once

#include <complex>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "kernels/workloads/bem/space.h"
#include "kernels/workloads/bem/variant.h"

// A matrix or a potential on a device, as the host sees it: in fp64 and in the mesh's own units.
namespace benchd::bem {

using Complex = std::complex<double>;

class Matrix {
 public:
  Matrix(Engine& engine, const Space& space, const Setup& setup);

  void launch() { computation_->launch(); }
  [[nodiscard]] harness::Region region() const { return computation_->region(); }
  // What a 1 on the device stands for.
  [[nodiscard]] double unit() const { return unit_; }
  // In order, and a few at a time, so that the host never holds a copy.
  void read_rows(const std::function<void(int row, std::span<const Complex> entries)>& visit);

 private:
  Setup setup_;
  std::size_t size_;
  double unit_;
  std::unique_ptr<Computation> computation_;
};

class Potential {
 public:
  Potential(Engine& engine, const Space& space, const Setup& setup,
            const std::vector<double>& coefficients, const std::vector<Vec3>& points);

  void launch() { computation_->launch(); }
  [[nodiscard]] harness::Region region() const { return computation_->region(); }
  // What a 1 on the device stands for.
  [[nodiscard]] double unit() const { return unit_; }
  // As [point][component].
  std::vector<Complex> read();

 private:
  Setup setup_;
  std::size_t count_;
  std::size_t padded_count_ = 0;
  double unit_;
  std::unique_ptr<Computation> computation_;
};

}  // namespace benchd::bem
