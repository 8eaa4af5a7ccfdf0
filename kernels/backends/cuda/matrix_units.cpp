#include "kernels/backends/cuda/matrix_units.h"

#include <charconv>
#include <map>

namespace benchd::cuda {
namespace {

// In the order of MatrixFormat, from NVIDIA's papers and data sheets. GeForce cards are held
// to half of these where they sum in fp32.
const std::map<int, std::array<int, matrix_formats.size()>> matrix_rates{
    {70, {0, 0, 512, 0, 0, 0}},
    {75, {0, 0, 512, 0, 0, 1024}},
    {80, {64, 512, 1024, 1024, 0, 2048}},
    {86, {0, 256, 512, 512, 0, 1024}},
    {87, {0, 512, 1024, 1024, 0, 2048}},
    {89, {0, 256, 512, 512, 1024, 1024}},
    {90, {128, 1024, 2048, 2048, 4096, 4096}},
    {100, {64, 2048, 4096, 4096, 8192, 8192}},
    {103, {0, 2048, 4096, 4096, 8192, 256}},
    {110, {0, 2048, 4096, 4096, 8192, 8192}},
    {120, {0, 256, 512, 512, 1024, 1024}},
    {121, {0, 256, 512, 512, 1024, 1024}}};

}  // namespace

int generation_of(std::string_view architecture) {
  int generation = 0;
  if (architecture.starts_with("sm_")) {
    std::from_chars(architecture.data() + 3, architecture.data() + architecture.size(), generation);
  }
  return generation;
}

int matrix_multiply_adds_per_cycle(int generation, MatrixFormat format) {
  const auto found = matrix_rates.find(generation);
  return found == matrix_rates.end() ? 0 : found->second.at(static_cast<std::size_t>(format));
}

bool has_matrix_unit(int generation, std::string_view model, MatrixFormat format) {
  // These Turing cards have plain fp16 units in their place, and only their names tell.
  for (const char* name :
       {"GTX 16", " MX", " T400", " T500", " T550", " T600", " T1000", " T1200", " T2000"}) {
    if (generation == 75 && model.find(name) != std::string_view::npos) {
      return false;
    }
  }
  if (matrix_rates.contains(generation)) {
    return matrix_multiply_adds_per_cycle(generation, format) > 0;
  }
  return format != MatrixFormat::fp64 && generation >= first_mma_generation(format);
}

}  // namespace benchd::cuda
