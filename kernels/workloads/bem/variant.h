#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "kernels/harness/measure/device.h"
#include "kernels/harness/measure/variant.h"
#include "kernels/workloads/bem/operators.h"
#include "kernels/workloads/bem/portable/layout.h"

// What a back end provides: it moves packed arrays to its device and launches the portable kernels.
namespace benchd::bem {

struct Setup {
  Operator op;
  double wavenumber = 0;
  bool is_fp64 = false;
  // For OpenCL.
  int vector_width = 1;

  [[nodiscard]] std::size_t real_bytes() const { return is_fp64 ? sizeof(double) : sizeof(float); }
};

// How a device wants its work cut.
struct Tiling {
  int lane_count = 1;
  // Those of a CPU, which add to the matrix without atomics; 0 for a GPU.
  int threads = 0;
};

using Bytes = std::vector<std::byte>;

// portable/layout.h describes the arrays. Lengths and the wavenumber are in the frame's units.
struct PackedMatrix {
  Bytes tests;
  Bytes trials;
  std::vector<int> unknowns;
  Bytes pairs;
  std::vector<int> pair_index;
  Bytes rule;
  // The chunks of test triangles, in rounds. On a CPU, those of one round share no unknown.
  std::vector<std::vector<int>> rounds;
  // With no pointers yet.
  MatrixArguments sizes{};
  double wavenumber = 0;
  std::size_t output_bytes = 0;
};

struct PackedPotential {
  Bytes sources;
  Bytes densities;
  Bytes points;
  PotentialArguments sizes{};
  // Work items, of several vectors of points each.
  int items = 0;
  double wavenumber = 0;
  std::size_t output_bytes = 0;
};

class Computation {
 public:
  Computation() = default;
  Computation(const Computation&) = delete;
  Computation& operator=(const Computation&) = delete;
  virtual ~Computation() = default;

  // Computes the whole output, whatever it held before. This is what is timed.
  virtual void launch() = 0;
  virtual void download(std::size_t offset, std::span<std::byte> bytes) = 0;
  [[nodiscard]] virtual harness::Region region() const = 0;
};

class Engine {
 public:
  Engine() = default;
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  virtual ~Engine() = default;

  [[nodiscard]] virtual Tiling tiling() const = 0;
  virtual std::unique_ptr<Computation> load(PackedMatrix packed) = 0;
  virtual std::unique_ptr<Computation> load(PackedPotential packed) = 0;
};

using Prepare = std::unique_ptr<Engine>(harness::Device&, const Setup&);
using Variants = std::vector<harness::Variant<Prepare>>;

template <typename BackendEngine, typename BackendDevice>
Variants tuned_variant() {
  return {{{.name = "tuned",
            .description = "Nine moments of each pair of triangles, using symmetry",
            .revision = 2},
           harness::Construct<BackendEngine, BackendDevice>()}};
}

// Each is defined in its back end's file, and linked into that worker alone.
Variants cpu_variants();
Variants opencl_variants();
Variants cuda_variants();

}  // namespace benchd::bem
