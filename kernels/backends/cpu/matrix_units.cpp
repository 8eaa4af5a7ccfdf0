#include "kernels/backends/cpu/matrix_units.h"

#ifdef __x86_64__
#include <cpuid.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>

namespace benchd::cpu {
namespace {

bool may_use_tiles() {
  constexpr unsigned bf16_tile_and_int8 = 1U << 22U | 1U << 24U | 1U << 25U;
  // ARCH_REQ_XCOMP_PERM and XFEATURE_XTILEDATA, which older headers lack.
  constexpr long request_permission = 0x1023;
  constexpr long tile_data = 18;
  unsigned unused = 0;
  unsigned features = 0;
  return __get_cpuid_count(7, 0, &unused, &unused, &unused, &features) != 0 &&
         (features & bf16_tile_and_int8) == bf16_tile_and_int8 &&
         syscall(SYS_arch_prctl, request_permission, tile_data) == 0;
}

struct alignas(64) TileConfiguration {
  std::uint8_t palette = 1;
  std::array<std::uint8_t, 15> reserved{};
  std::array<std::uint16_t, 16> row_bytes{};
  std::array<std::uint8_t, 16> rows{};
};

}  // namespace

bool has_amx(MatrixFormat format) {
  static const bool is_allowed = may_use_tiles();
  return is_allowed && (format == MatrixFormat::bf16 || format == MatrixFormat::int8);
}

bool has_dot_products(MatrixFormat format) {
  return (format == MatrixFormat::bf16 && __builtin_cpu_supports("avx512bf16")) ||
         (format == MatrixFormat::int8 && __builtin_cpu_supports("avx512vnni"));
}

AmxTiles::AmxTiles() {
  TileConfiguration configuration;
  std::fill_n(configuration.row_bytes.begin(), 8, amx_row_bytes);
  std::fill_n(configuration.rows.begin(), 8, amx_rows);
  // GCC 12's _tile_loadconfig claims to read only eight bytes, and the rest is optimised away.
  asm volatile("ldtilecfg %0" : : "m"(configuration) : "memory");
}

AmxTiles::~AmxTiles() { asm volatile("tilerelease"); }

}  // namespace benchd::cpu

#else

namespace benchd::cpu {

bool has_amx(MatrixFormat /*format*/) { return false; }
bool has_dot_products(MatrixFormat /*format*/) { return false; }

}  // namespace benchd::cpu

#endif
