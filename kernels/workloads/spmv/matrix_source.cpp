#include "kernels/workloads/spmv/matrix_source.h"

#include <algorithm>
#include <array>
#include <limits>

#include "common/error.h"
#include "kernels/workloads/spmv/bridge.h"
#include "kernels/workloads/spmv/generators.h"
#include "kernels/workloads/spmv/matrix_file.h"

namespace benchd::spmv {
namespace {

// Each of these parameters, with the matrix that it describes.
constexpr std::array<std::pair<const char*, const char*>, 6> generator_parameters{{
    {"block-rows", "banded"},
    {"blocks-per-row", "banded"},
    {"span", "bridge"},
    {"grid", "poisson"},
    {"rows", "power-law"},
    {"seed", "power-law"},
}};

void erase_unused(harness::Parameters& params, const harness::PlanContext& context) {
  const harness::Parameters& given = context.given;
  if (params.has("input")) {
    if (given.has("matrix")) {
      fail(ErrorKind::invalid_input, "give --matrix or --input, not both");
    }
    params.erase("matrix");
  }
  for (const auto& [name, owner] : generator_parameters) {
    if (params.has("matrix") && params.text("matrix") == owner) {
      continue;
    }
    if (given.has(name) && !context.swept.contains({"matrix", owner})) {
      fail(ErrorKind::invalid_input, "--{} needs --matrix {}", name, owner);
    }
    params.erase(name);
  }
}

int block_size_or(const harness::Parameters& params, int fallback) {
  return params.has("block-size") ? static_cast<int>(params.count("block-size")) : fallback;
}

std::size_t stored_bytes(const Shape& shape) {
  return matrix_bytes(shape, {.is_fp64 = true, .is_complex = shape.is_complex}, 1, shape.entries);
}

Outline outline_banded(const harness::Parameters& params) {
  const int size = block_size_or(params, 2);
  const std::size_t block_rows = params.count("block-rows");
  const std::size_t blocks = block_rows * params.count("blocks-per-row");
  if (params.count("blocks-per-row") > block_rows) {
    fail(ErrorKind::invalid_input, "--blocks-per-row is {}, which is more than --block-rows, {}",
         params.text("blocks-per-row"), block_rows);
  }
  const std::size_t rows = block_rows * size;
  return {.shape = {.rows = rows, .columns = rows, .entries = blocks * size * size},
          .block_size = size,
          .blocks = blocks,
          .host_bytes = 2 * blocks * sizeof(Index)};
}

Outline outline_generated(const harness::Parameters& params, const harness::Parameters& given) {
  const std::string& kind = params.text("matrix");
  if (kind == "banded") {
    return outline_banded(params);
  }
  Outline outline{.block_size = block_size_or(given, kind == "bridge" ? 2 : 1)};
  Shape& shape = outline.shape;
  // A band of a block row touches two blocks at most.
  std::size_t bands = 0;
  if (kind == "bridge") {
    shape = bridge_shape(params.real("span"));
    bands = 3;
  } else if (kind == "poisson") {
    const std::size_t grid = params.count("grid");
    shape.rows = shape.columns = grid * grid * grid;
    shape.entries = 7 * shape.rows - 6 * grid * grid;
    bands = 6;
  } else {
    shape.rows = shape.columns = params.count("rows");
    shape.entries = power_law_mean_bound * shape.rows;
  }
  const std::size_t size = outline.block_size;
  outline.blocks = bands == 0 || size == 1
                       ? shape.entries
                       : std::min(shape.entries, 2 * bands * divide_up(shape.rows, size));
  // The bridge is assembled from several times as many triplets.
  outline.host_bytes = (kind == "bridge" ? 5 : 1) * stored_bytes(shape);
  return outline;
}

std::unique_ptr<Matrix> generate(const harness::Parameters& params) {
  const std::string& kind = params.text("matrix");
  if (kind == "banded") {
    return make_banded(params.count("block-rows"), params.count("blocks-per-row"),
                       static_cast<int>(params.count("block-size")));
  }
  if (kind == "bridge") {
    return stiffness_matrix(make_bridge(params.real("span")));
  }
  if (kind == "poisson") {
    return make_poisson(params.count("grid"));
  }
  return make_power_law(params.count("rows"), params.count("seed"));
}

// The parameters that tell one matrix from another.
harness::Parameters matrix_key(const harness::Parameters& params) {
  harness::Parameters key;
  const auto keep = [&](const std::string& name) {
    if (params.has(name)) {
      key.set(name, params.text(name));
    }
  };
  keep("input");
  for (const auto& [name, owner] : generator_parameters) {
    keep(name);
  }
  if (params.has("block-rows")) {
    keep("block-size");
  }
  return key;
}

double largest_row_sum(const Matrix& matrix) {
  double largest = 0;
  RowBuffer buffer;
  for (std::size_t i = 0; i < matrix.shape().rows; ++i) {
    double sum = 0;
    for (const double value : matrix.row(i, buffer).values) {
      sum += std::abs(value);
    }
    largest = std::max(largest, sum);
  }
  return largest;
}

void require_range(double row_sum, ScalarType type, const std::string& name) {
  // Every element of x is below 2.
  if (2 * row_sum > std::numeric_limits<double>::max()) {
    fail(ErrorKind::invalid_input, "{}: the sum of a row is beyond the range of fp64", name);
  }
  const bool fits = 2 * row_sum <= std::numeric_limits<float>::max() &&
                    (row_sum == 0 || row_sum >= std::numeric_limits<float>::min());
  if (!type.is_fp64 && !fits) {
    fail(ErrorKind::unsupported, "{} has values beyond the range of fp32; use --precision fp64",
         name);
  }
}

}  // namespace

ScalarType scalar_type(const harness::Parameters& params, const Shape& shape) {
  return {.is_fp64 = params.text("precision") == "fp64", .is_complex = shape.is_complex};
}

bool is_bridge(const harness::Parameters& params) { return params.has("span"); }

Outline MatrixSource::plan(harness::Parameters& params, const harness::PlanContext& context) {
  const harness::Parameters& given = context.given;
  const harness::InputFiles& inputs = context.inputs;
  erase_unused(params, context);
  Outline outline{};
  if (params.has("input")) {
    read_once(params.text("input"), inputs);
    outline = plan_file(params, given, inputs.at(params.text("input")).name);
  } else {
    outline = outline_generated(params, given);
  }
  if (outline.shape.entries > max_entries || outline.shape.rows > max_dimension) {
    fail(ErrorKind::unsupported, "the matrix has {} rows and {} entries; the limits are {} and {}",
         outline.shape.rows, outline.shape.entries, max_dimension, max_entries);
  }
  outline.type = scalar_type(params, outline.shape);
  params.set("block-size", outline.block_size);
  return outline;
}

Outline MatrixSource::plan_file(const harness::Parameters& params, const harness::Parameters& given,
                                const std::string& name) {
  const CsrMatrix& matrix = *file_.matrix;
  const ScalarType type = scalar_type(params, matrix.shape());
  if (!file_.largest_row_sum) {
    file_.largest_row_sum = largest_row_sum(matrix);
  }
  require_range(*file_.largest_row_sum, type, name);

  int size = block_size_or(given, 1);
  if (!given.has("block-size") && !type.is_complex) {
    int& best = file_.best_block_size_by_fp64[type.is_fp64];
    size = best = best > 0 ? best : best_block_size(matrix, type);
  }
  std::size_t& blocks = file_.blocks_by_size[size];
  blocks = blocks > 0 ? blocks : matrix.count_blocks(size);
  // Its triplets, while it is read, take the room that its packed copy has later.
  return {.shape = matrix.shape(),
          .block_size = size,
          .blocks = blocks,
          .host_bytes = 2 * stored_bytes(matrix.shape()),
          .largest_row_sum = file_.largest_row_sum};
}

Problem& MatrixSource::problem(const harness::Parameters& params,
                               const harness::InputFiles& inputs) {
  if (const harness::Parameters key = matrix_key(params); !problem_ || key != problem_key_) {
    problem_.reset();
    if (params.has("input")) {
      read_once(params.text("input"), inputs);
      problem_.emplace(file_.matrix);
    } else {
      problem_.emplace(generate(params));
    }
    problem_key_ = key;
  }
  return *problem_;
}

void MatrixSource::read_once(const std::string& sha256, const harness::InputFiles& inputs) {
  if (sha256 != file_.sha256) {
    file_ = {};
    file_ = {.sha256 = sha256,
             .matrix = read_matrix_market(inputs.at(sha256), harness::release_mapped_pages)};
  }
}

}  // namespace benchd::spmv
