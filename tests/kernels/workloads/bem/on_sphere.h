#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "kernels/backends/cpu/device.h"
#include "kernels/workloads/bem/computed.h"

namespace benchd::bem {

// The CPU's kernels in fp64, on a sphere at k = 1.
class OnSphere {
 public:
  OnSphere(unsigned level, std::size_t op)
      : surface(make_sphere(level)),
        space(surface, operators[op].uses_rwg),
        setup{operators[op], 1, true} {}

  // All ones in P1.
  [[nodiscard]] std::vector<double> coefficients(const std::function<Vec3(Vec3)>& field) const {
    return space.coefficients([](Vec3) { return 1; }, field);
  }

  void read_matrix(const std::function<void(int, std::span<const Complex>)>& visit) {
    Matrix matrix(*engine_, space, setup);
    matrix.launch();
    matrix.read_rows(visit);
  }

  std::vector<Complex> field(const std::vector<double>& density, const std::vector<Vec3>& points) {
    Potential potential(*engine_, space, setup, density, points);
    potential.launch();
    return potential.read();
  }

  Surface surface;
  Space space;
  bem::Setup setup;

 private:
  cpu::Device device_;
  std::unique_ptr<Engine> engine_ = cpu_variants().front().prepare(device_, setup);
};

}  // namespace benchd::bem
