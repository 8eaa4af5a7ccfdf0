#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace benchd::harness {

// Where a buffer is. One of 16 bytes or more is aligned to 16.
struct Region {
  // An address, or OpenCL's cl_mem.
  void* memory;
  std::size_t bytes;
};

struct NumberFormat {
  const char* name;
  std::size_t bytes;
};

inline constexpr NumberFormat byte_format{.name = "byte", .bytes = 1};
inline constexpr NumberFormat int32_format{.name = "int32", .bytes = 4};
constexpr NumberFormat real_format(bool is_fp64) {
  return {.name = is_fp64 ? "fp64" : "fp32", .bytes = is_fp64 ? sizeof(double) : sizeof(float)};
}

// A buffer that a launch writes.
struct Output {
  std::string name;
  Region region;
  NumberFormat format;
  // Whether the launch also reads it. A soak puts such a buffer back, and poisons any other.
  bool is_carried = false;
};

// Who reads the outputs of a soak.
enum class CheckedBy : std::uint8_t {
  device,
  // They are in the host's memory, and a launch returns only when it has written them.
  host,
  // The same, where OpenMP's idle threads would compete with a library's own.
  calling_thread
};

struct Outputs {
  std::vector<Output> buffers;
  CheckedBy checked_by = CheckedBy::device;
};

// For fp32 or fp64 numbers that are summed in a varying order. Element i may differ from the
// validated one by `relative` times that, plus absolute[i / span].
struct Tolerance {
  double relative = 0;
  std::vector<double> absolute;
  std::size_t span = SIZE_MAX;
};

// By the output's name. One that has none must repeat to the bit.
using Tolerances = std::map<std::string, Tolerance>;

}  // namespace benchd::harness
