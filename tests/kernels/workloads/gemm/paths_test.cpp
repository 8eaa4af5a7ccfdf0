// Forces every path of `tuned` on the CPU and through OpenCL, where a worker runs only the fastest.

#include <gmock/gmock.h>
#include <hwy/targets.h>

#include <bit>
#include <set>

#include "benchd/v1/worker.pb.h"
#include "kernels/backends/cpu/instruction_set.h"
#include "kernels/backends/cpu/matrix_units.h"
#include "kernels/backends/opencl/backend.h"
#include "kernels/workloads/gemm/cpu_amx.h"
#include "kernels/workloads/gemm/cpu_kernels.h"
#include "kernels/workloads/gemm/opencl_kernels.h"
#include "kernels/workloads/gemm/reference.h"
#include "kernels/workloads/gemm/validation.h"
#include "tests/kernels/conformance.h"

namespace benchd::gemm {
namespace {

// With no room to spare, so that a sanitizer sees any step outside.
struct HostProduct {
  explicit HostProduct(const Problem& wanted)
      : problem(wanted),
        reference(problem, 1),
        a(problem.a_bytes()),
        b(problem.b_bytes()),
        c(problem.c_bytes()) {
    reference.generate_b(b);
    reference.generate_a(a);
  }

  Matrices matrices() { return {a.data(), b.data(), c.data()}; }

  // `launch` leaves its product in `c`.
  void expect_right_and_repeatable(const std::string& name, const harness::Launch& launch) {
    const auto [m, n, k] = problem.shape;
    SCOPED_TRACE(fmt::format("{} x {} x {} by {}", m, n, k, name));
    std::ranges::fill(c, std::byte{0xff});
    launch();
    EXPECT_LE(reference.relative_error(c), tolerance(problem));
    EXPECT_LE(reference.segment_error(c), segment_tolerance);
    const std::vector<std::byte> first = c;
    launch();
    EXPECT_TRUE(c == first);
  }

  Problem problem;
  Reference reference;
  std::vector<std::byte> a;
  std::vector<std::byte> b;
  std::vector<std::byte> c;
};

TEST(InstructionSets, EachStaysTheOneThatKernelsRunInWhenItIsAskedFor) {
  const std::vector<std::string> names = cpu::usable_instruction_sets();
  std::set<std::size_t> dispatched;
  for (const std::string& name : names) {
    cpu::select_instruction_set(name);
    EXPECT_EQ(cpu::selected_instruction_set(), name);
    dispatched.insert(hwy::GetChosenTarget().GetIndex());
  }
  cpu::select_instruction_set("auto");
  EXPECT_EQ(dispatched.size(), names.size());
}

TEST(GemmCpuPaths, EveryOneIsRightAndRepeatsInEveryInstructionSet) {
  std::vector<Shape> shapes{
      {251, 99, 700}, {5, 301, 403}, {30, 7, 5003}, {700, 1, 301}, {65, 67, 66}};
  shapes.insert(shapes.end(), {{1, 309, 70}, {2, 125, 9}});
  // Its last block has one term.
  shapes.push_back({1, 2, 1024 * 1030 + 1});
  // Every width of vector, with every remainder of rows.
  for (std::size_t n = 1; n <= 70; ++n) {
    shapes.push_back({1 + n * 7 % 29, n, 1 + n % 13});
    shapes.push_back({1 + n % 11, 1 + n % 9, 31 + n});
  }
  std::string names;
  for (const std::string& instruction_set : cpu::usable_instruction_sets()) {
    cpu::select_instruction_set(instruction_set);
    for (const Shape& shape : shapes) {
      for (const Precision precision : {Precision::fp32, Precision::fp64}) {
        HostProduct product({shape, precision});
        for (const Path& path : cpu_paths(product.problem, product.matrices(), 3)) {
          product.expect_right_and_repeatable(path.name, path.bind());
          names += path.name + "\n";
        }
      }
    }
  }
  cpu::select_instruction_set("auto");
  for (const char* kind : {"packed, threads 1\n", "packed, threads 3\n",
                           "packed, threads 3 along k", "direct 5x8, threads 3\n",
                           "dots 30x1024, threads 3 along k", "direct 30x128, threads 3 along k"}) {
    EXPECT_THAT(names, testing::HasSubstr(kind));
  }
}

void round_run_plainly(const AmxRun& run) {
  for (std::size_t i = 0; i < run.rows; ++i) {
    for (std::size_t j = 0; j < run.columns; ++j) {
      const float sum = run.sums[j / amx_side * amx_sums_room + i * amx_side + j % amx_side];
      run.c[i * run.c_stride + j] = (std::bit_cast<std::uint32_t>(sum) + 0x8000U) >> 16U;
    }
  }
}

// What the manual says that the instructions do.
void multiply_square_plainly(const AmxSquare& square) {
  const auto widen = [](std::uint16_t bits) {
    return std::bit_cast<float>(std::uint32_t{bits} << 16U);
  };
  const std::size_t unpacked = square.unpacked_steps * amx_side;
  for (std::size_t entry = 0; entry < round_up(square.rows, 16) * amx_side; ++entry) {
    const std::size_t i = entry / amx_side;
    const std::size_t j = entry % amx_side;
    float sum = square.adds ? square.sums[entry] : 0;
    for (std::size_t p = 0; p < square.steps * amx_side; ++p) {
      const std::size_t step = p / amx_side * amx_side * amx_side;
      sum +=
          widen(p < unpacked ? square.unpacked_a[i * square.unpacked_stride + p]
                             : square.a[step - unpacked * amx_side + i * amx_side + p % amx_side]) *
          widen(square.b[step + (j / 16 * 16 + p % amx_side / 2) * amx_side + j % 16 * 2 + p % 2]);
    }
    square.sums[entry] = sum;
  }
}

void expect_amx_paths_right(const AmxUnit& unit, std::vector<Shape> shapes = {}) {
  shapes.insert(
      shapes.end(),
      {{1, 1, 1}, {70, 97, 1101}, {33, 5, 4200}, {545, 290, 33}, {48, 40, 96}, {40, 170, 600}});
  std::string names;
  for (const Shape& shape : shapes) {
    HostProduct product({shape, Precision::bf16});
    for (const Path& path : amx_paths(unit, product.matrices().as<std::uint16_t>(shape), 2)) {
      product.expect_right_and_repeatable(path.name, path.bind());
      names += path.name + "\n";
    }
  }
  for (const char* kind :
       {"2, threads 1\n", "A in place, threads 2\n", "A in place, threads 2 along k"}) {
    EXPECT_THAT(names, testing::HasSubstr(kind));
  }
}

TEST(GemmAmxPaths, AreRightWithPlainLoopsForTheUnit) {
  expect_amx_paths_right({[](const std::function<void()>& work) { work(); },
                          multiply_square_plainly, round_run_plainly});
}

TEST(GemmAmxPaths, AreRightOnTheUnit) {
  if (!cpu::has_amx(MatrixFormat::bf16)) {
    GTEST_SKIP() << "skipped: this CPU has no AMX";
  }
  // So long that the threads take blocks as they come free.
  expect_amx_paths_right(real_amx_unit(), {{1100, 1110, 1120}});
}

using GemmTileConformance = test::Conformance;

// A CPU runs these kernels for this test alone, and takes long to compile them.
TEST_P(GemmTileConformance, EveryTileIsRightAndRepeatsWholeAndSplit) {
  if (GetParam().kind == v1::DEVICE_KIND_CPU && !test::wants_slow_tests()) {
    GTEST_SKIP() << "skipped: BENCHD_SLOW_TESTS is not set";
  }
  const opencl::Backend backend;
  const auto found = backend.find_devices();
  const auto opened =
      backend.open(*std::ranges::find(found, GetParam().kind, &v1::WorkerDevice::kind));
  auto& device = dynamic_cast<opencl::Device&>(*opened);
  for (const Precision precision : {Precision::fp32, Precision::fp64}) {
    for (const Shape& shape : {Shape{261, 132, 77}, Shape{5, 3, 3001}}) {
      HostProduct product({shape, precision});
      const OpenclMatrices matrices{device.copy_of(std::span(product.a)),
                                    device.copy_of(std::span(product.b)),
                                    device.allocate(product.c.size())};
      for (const OpenclTile& tile : opencl_tiles(device, product.problem)) {
        for (const std::size_t parts : {1, 41}) {
          const Path path = opencl_tile_path(device, product.problem, matrices, tile, parts);
          product.expect_right_and_repeatable(path.name, [&, launch = path.bind()] {
            device.upload(matrices.c, product.c);
            launch();
            device.download(matrices.c, product.c);
          });
        }
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, GemmTileConformance, test::places({test::opencl_cpu, test::opencl_gpu}),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace benchd::gemm
