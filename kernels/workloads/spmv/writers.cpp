#include "kernels/workloads/spmv/writers.h"

#include <fmt/format.h>

#include <iterator>
#include <string>

namespace benchd::spmv {
namespace {

class PieceWriter {
 public:
  explicit PieceWriter(const TextSink& sink) : sink_(sink) {}

  template <typename... Args>
  void print(fmt::format_string<Args...> format, Args&&... args) {
    constexpr std::size_t flush_bytes = std::size_t{1} << 20;
    fmt::format_to(std::back_inserter(text_), format, std::forward<Args>(args)...);
    if (text_.size() >= flush_bytes) {
      flush();
    }
  }

  void print_value(std::span<const double> values, std::size_t index, bool is_complex) {
    if (is_complex) {
      print("{} {}\n", values[2 * index], values[2 * index + 1]);
    } else {
      print("{}\n", values[index]);
    }
  }

  void flush() {
    sink_(text_);
    text_.clear();
  }

 private:
  const TextSink& sink_;
  std::string text_;
};

}  // namespace

void write_matrix_market(const Matrix& matrix, const TextSink& sink) {
  const Shape& shape = matrix.shape();
  PieceWriter out(sink);
  out.print("%%MatrixMarket matrix coordinate {} general\n{} {} {}\n",
            shape.is_complex ? "complex" : "real", shape.rows, shape.columns, shape.entries);
  RowBuffer buffer;
  for (std::size_t i = 0; i < shape.rows; ++i) {
    const Row row = matrix.row(i, buffer);
    for (std::size_t k = 0; k < row.columns.size(); ++k) {
      out.print("{} {} ", i + 1, row.columns[k] + 1);
      out.print_value(row.values, k, shape.is_complex);
    }
  }
  out.flush();
}

void write_matrix_market(const Vector& vector, bool is_complex, const TextSink& sink) {
  const std::size_t rows = vector.size() / (is_complex ? 2 : 1);
  PieceWriter out(sink);
  out.print("%%MatrixMarket matrix array {} general\n{} 1\n", is_complex ? "complex" : "real",
            rows);
  for (std::size_t i = 0; i < rows; ++i) {
    out.print_value(vector, i, is_complex);
  }
  out.flush();
}

void write_vtk(const Truss& truss, const Vector& displacement, double factor,
               const TextSink& sink) {
  const std::size_t nodes = truss.nodes.size();
  const std::size_t bars = truss.bars.size();
  PieceWriter out(sink);
  out.print("# vtk DataFile Version 3.0\nSuspension bridge\nASCII\nDATASET UNSTRUCTURED_GRID\n");
  out.print("POINTS {} double\n", nodes);
  for (std::size_t i = 0; i < nodes; ++i) {
    out.print("{} {} 0\n", truss.nodes[i].x + factor * displacement[2 * i],
              truss.nodes[i].y + factor * displacement[2 * i + 1]);
  }
  out.print("CELLS {} {}\n", bars, 3 * bars);
  for (const Truss::Bar& bar : truss.bars) {
    out.print("2 {} {}\n", bar.ends[0], bar.ends[1]);
  }
  constexpr int vtk_line = 3;
  out.print("CELL_TYPES {}\n", bars);
  for (std::size_t i = 0; i < bars; ++i) {
    out.print("{}\n", vtk_line);
  }
  out.print("POINT_DATA {}\nVECTORS displacement double\n", nodes);
  for (std::size_t i = 0; i < nodes; ++i) {
    out.print("{} {} 0\n", displacement[2 * i], displacement[2 * i + 1]);
  }
  out.flush();
}

}  // namespace benchd::spmv
