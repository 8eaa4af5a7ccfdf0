// A team is a thread, with both operands in its registers: four tiles of sums with AMX, or sixteen
// vectors with AVX-512. Either is enough to hide the instruction's latency.

#include <omp.h>

#include <cstring>

#include "benchd/v1/worker.pb.h"
#include "kernels/backends/cpu/device.h"
#include "kernels/backends/cpu/matrix_units.h"
#include "kernels/workloads/tensor/variant.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace benchd::tensor {
namespace {

// A round is then long beside storing its sums and adding them up.
constexpr std::size_t cpu_repeats = 512;
constexpr std::size_t lanes = 16;
constexpr std::size_t amx_side = 2 * cpu::amx_rows;
constexpr std::size_t dot_rows = 4;
constexpr std::size_t dot_vectors = 4;

// `b` is in words, with the same word of all its rows together. It gives the checksum.
using CpuKernel = std::uint32_t (*)(const Shape& shape, const std::uint32_t* a,
                                    const std::uint32_t* b, std::uint32_t* sums);

// NOLINTBEGIN(portability-simd-intrinsics,modernize-avoid-c-arrays): Highway has none of these
#ifdef __x86_64__

using Words [[gnu::vector_size(64), gnu::may_alias]] = std::uint32_t;

[[gnu::target("avx512f")]] inline void add_words(const std::uint32_t* sums, std::size_t count,
                                                 Words& total) {
  for (std::size_t i = 0; i < count; i += lanes) {
    total += *reinterpret_cast<const Words*>(sums + i);
  }
}

[[gnu::target("avx512f")]] inline std::uint32_t sum_of_lanes(const Words& words) {
  std::uint32_t total = 0;
  for (std::size_t lane = 0; lane < lanes; ++lane) {
    total += words[lane];
  }
  return total;
}

// The tiles' numbers are part of each instruction: 0 to 3 hold sums, 4 and 5 A, and 6 and 7 B.
[[BENCHD_AMX]] std::uint32_t multiply_tiles(const Shape& shape, const std::uint32_t* a,
                                            const std::uint32_t* b, std::uint32_t* sums) {
  constexpr std::size_t wide_bytes = amx_side * sizeof(std::uint32_t);
  const cpu::AmxTiles tiles;
  _tile_loadd(4, a, cpu::amx_row_bytes);
  _tile_loadd(5, a + cpu::amx_rows * lanes, cpu::amx_row_bytes);
  _tile_loadd(6, b, wide_bytes);
  _tile_loadd(7, b + lanes, wide_bytes);
  Words total{};
  for (std::uint32_t round = 0; round < shape.rounds; ++round) {
    _tile_zero(0);
    _tile_zero(1);
    _tile_zero(2);
    _tile_zero(3);
    for (std::size_t repeat = 0; repeat < cpu_repeats; ++repeat) {
      if (shape.format == MatrixFormat::bf16) {
        _tile_dpbf16ps(0, 4, 6);
        _tile_dpbf16ps(1, 4, 7);
        _tile_dpbf16ps(2, 5, 6);
        _tile_dpbf16ps(3, 5, 7);
      } else {
        _tile_dpbssd(0, 4, 6);
        _tile_dpbssd(1, 4, 7);
        _tile_dpbssd(2, 5, 6);
        _tile_dpbssd(3, 5, 7);
      }
    }
    _tile_stored(0, sums, wide_bytes);
    _tile_stored(1, sums + lanes, wide_bytes);
    _tile_stored(2, sums + cpu::amx_rows * amx_side, wide_bytes);
    _tile_stored(3, sums + cpu::amx_rows * amx_side + lanes, wide_bytes);
    add_words(sums, amx_side * amx_side, total);
  }
  return sum_of_lanes(total);
}

// In assembly, since GCC copies the sums about when it is given the intrinsics.
template <MatrixFormat format>
[[BENCHD_AVX512_DOT]] inline void add_dot_products(Words& sums, const Words& a, const Words& b) {
  // NOLINTNEXTLINE(bugprone-branch-clone): it cannot read assembly
  if constexpr (format == MatrixFormat::bf16) {
    asm volatile("vdpbf16ps %2, %1, %0" : "+v"(sums) : "v"(a), "v"(b));
  } else {
    asm volatile("vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(a), "v"(b));
  }
}

template <MatrixFormat format>
[[BENCHD_AVX512_DOT]] std::uint32_t multiply_vectors(const Shape& shape, const std::uint32_t* a,
                                                     const std::uint32_t* b, std::uint32_t* sums) {
  // VNNI reads A without a sign. So 128 is added to it, and the sums start that much lower.
  constexpr std::uint32_t offset = format == MatrixFormat::int8 ? 0x8080'8080 : 0;
  constexpr std::size_t count = dot_rows * dot_vectors;
  const auto* columns = reinterpret_cast<const Words*>(b);
  const Words held[dot_vectors] = {columns[0], columns[1], columns[2], columns[3]};
  const Words rows[dot_rows] = {Words{} + (a[0] ^ offset), Words{} + (a[1] ^ offset),
                                Words{} + (a[2] ^ offset), Words{} + (a[3] ^ offset)};
  Words total{};
  for (std::uint32_t round = 0; round < shape.rounds; ++round) {
    Words running[count] = {};
    if constexpr (offset != 0) {
#pragma GCC unroll 16
      for (std::size_t i = 0; i < count; ++i) {
        add_dot_products<format>(running[i], Words{} + offset, held[i % dot_vectors]);
        running[i] *= static_cast<std::uint32_t>(-cpu_repeats);
      }
    }
    for (std::size_t repeat = 0; repeat < cpu_repeats; ++repeat) {
#pragma GCC unroll 16
      for (std::size_t i = 0; i < count; ++i) {
        add_dot_products<format>(running[i], rows[i / dot_vectors], held[i % dot_vectors]);
      }
    }
#pragma GCC unroll 16
    for (std::size_t i = 0; i < count; ++i) {
      reinterpret_cast<Words*>(sums)[i] = running[i];
      total += running[i];
    }
  }
  return sum_of_lanes(total);
}

constexpr CpuKernel amx_kernel = multiply_tiles;
constexpr CpuKernel bf16_kernel = multiply_vectors<MatrixFormat::bf16>;
constexpr CpuKernel vnni_kernel = multiply_vectors<MatrixFormat::int8>;

#else

// Planning refuses every case.
constexpr CpuKernel amx_kernel = nullptr;
constexpr CpuKernel bf16_kernel = nullptr;
constexpr CpuKernel vnni_kernel = nullptr;

#endif
// NOLINTEND(portability-simd-intrinsics,modernize-avoid-c-arrays)

class CpuEngine final : public Engine {
 public:
  CpuEngine(const Shape& shape, CpuKernel kernel) : shape_(shape), kernel_(kernel) {}

  [[nodiscard]] const Shape& shape() const override { return shape_; }
  void load(std::span<const std::byte> a, std::span<const std::byte> b) override {
    std::memcpy(a_.data(), a.data(), a.size());
    for (std::size_t i = 0; i < b_.size(); ++i) {
      std::memcpy(&b_[i % row_words_ * shape_.columns + i / row_words_], &b[i * sizeof(b_[0])],
                  sizeof(b_[0]));
    }
  }
  void launch() override {
#pragma omp parallel
    {
      const std::size_t team = omp_get_thread_num();
      checksums_[team] = kernel_(shape_, a_.data(), b_.data(), &sums_[team * shape_.sum_words()]);
    }
  }
  Written read() override {
    return {{sums_.data(), sums_.data() + shape_.sum_words()},
            {checksums_.data(), checksums_.data() + shape_.teams}};
  }
  harness::Region sums() override { return {sums_.data(), shape_.sum_words() * sizeof(sums_[0])}; }
  harness::Region checksums() override {
    return {checksums_.data(), checksums_.span().size_bytes()};
  }

 private:
  Shape shape_;
  CpuKernel kernel_;
  std::size_t row_words_ = shape_.row_bytes() / sizeof(std::uint32_t);
  cpu::Buffer<std::uint32_t> a_{shape_.rows * row_words_};
  cpu::Buffer<std::uint32_t> b_{shape_.columns * row_words_};
  cpu::Buffer<std::uint32_t> sums_{shape_.teams * shape_.sum_words()};
  cpu::Buffer<std::uint32_t> checksums_{shape_.teams};
};

void require_dot_products(const v1::WorkerDevice& device, MatrixFormat format) {
  if (!cpu::has_dot_products(MatrixFormat::int8)) {
    fail(ErrorKind::unsupported, "{} has no matrix units: neither AMX nor AVX-512 BF16 or VNNI",
         device.model());
  }
  if (!cpu::has_dot_products(format)) {
    fail(ErrorKind::unsupported, "{} has matrix instructions only for {}", device.model(),
         cpu::has_dot_products(MatrixFormat::bf16) ? "bf16 and int8" : "int8");
  }
}

Shape cpu_shape(harness::Device& device, MatrixFormat format) {
  const auto threads = static_cast<std::size_t>(dynamic_cast<cpu::Device&>(device).threads());
  return {.format = format, .slices = 1, .repeats = cpu_repeats, .teams = threads, .team_size = 1};
}

std::unique_ptr<Engine> prepare_dot_products(harness::Device& device, MatrixFormat format) {
  const bool is_bf16 = format == MatrixFormat::bf16;
  Shape shape = cpu_shape(device, format);
  shape.instruction = is_bf16 ? "AVX-512 BF16" : "AVX-512 VNNI";
  shape.rows = dot_rows;
  shape.columns = dot_vectors * lanes;
  shape.slice_bytes = sizeof(std::uint32_t);
  shape.rounds = 1001;
  return std::make_unique<CpuEngine>(shape, is_bf16 ? bf16_kernel : vnni_kernel);
}

std::unique_ptr<Engine> prepare_best_on_cpu(harness::Device& device, MatrixFormat format) {
  if (!cpu::has_amx(format)) {
    return prepare_dot_products(device, format);
  }
  Shape shape = cpu_shape(device, format);
  shape.instruction = "AMX";
  shape.rows = shape.columns = amx_side;
  shape.slice_bytes = cpu::amx_row_bytes;
  shape.rounds = 151;
  return std::make_unique<CpuEngine>(shape, amx_kernel);
}

}  // namespace

// Every processor with AMX has the other two as well.
Variants cpu_variants() {
  return {{{.name = "tuned", .description = "AMX, or else AVX-512 BF16 and VNNI"},
           prepare_best_on_cpu,
           {.require = require_dot_products, .is_best = true}},
          {{.name = "avx512", .description = "The dot products of AVX-512 BF16 and VNNI"},
           prepare_dot_products,
           {.require = require_dot_products}}};
}

}  // namespace benchd::tensor
