// Matrices and right-hand sides, plain or packed.

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <new>
#include <string>
#include <utility>
#include <vector>

#include "common/archive/unpack.h"
#include "kernels/workloads/spmv/matrix_file.h"
#include "tests/fuzz/target.h"

namespace {
// libFuzzer allocates large blocks for itself.
thread_local bool is_reading = false;
}  // namespace

// Three lines can declare 250 million rows. That is allowed, but too slow to try a million times.
void* operator new(std::size_t bytes) {
  void* block = is_reading && bytes > (std::size_t{1} << 20) ? nullptr : std::malloc(bytes);
  if (block == nullptr) {
    throw std::bad_alloc();
  }
  return block;
}
void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  return std::malloc(bytes);
}
void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, std::size_t /*bytes*/) noexcept { std::free(block); }

namespace benchd::fuzz {
namespace {

// Every column and value, row by row; nothing if the file is refused.
std::vector<double> read_rows(std::string_view input) {
  std::vector<double> numbers;
  may_refuse([&] {
    const auto matrix = spmv::read_matrix_market({.name = "input", .bytes = input});
    const spmv::Shape& shape = matrix->shape();
    spmv::RowBuffer buffer;
    for (std::size_t i = 0; i < std::min<std::size_t>(shape.rows, 1000); ++i) {
      const auto [columns, values] = matrix->row(i, buffer);
      require(values.size() == columns.size() * shape.parts());
      require(std::ranges::adjacent_find(columns, std::greater_equal()) == columns.end());
      require(columns.empty() || std::cmp_less(columns.back(), shape.columns));
      numbers.push_back(static_cast<double>(columns.size()));
      numbers.insert(numbers.end(), columns.begin(), columns.end());
      numbers.insert(numbers.end(), values.begin(), values.end());
    }
    require(matrix->entries_before(shape.rows) == shape.entries);
  });
  return numbers;
}

}  // namespace

void try_input(std::string_view input) {
  const harness::InputFile file{.name = "input", .bytes = input};
  const spmv::Shape shape{.rows = 3, .columns = 3, .is_complex = input.size() % 2 == 0};
  is_reading = true;
  try {
    const std::vector<double> rows = read_rows(input);
    // A comment among the entries takes them from the quick parser to the careful one.
    require(is_packed(input) || read_rows(std::string(input) + "\n%\n") == rows);
    may_refuse(
        [&] { require(spmv::read_right_hand_side(file, shape).size() == 3 * shape.parts()); });
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): see operator new
  }
  is_reading = false;
}

}  // namespace benchd::fuzz
