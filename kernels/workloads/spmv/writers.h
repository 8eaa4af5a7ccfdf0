#pragma once

#include <functional>
#include <string_view>

#include "kernels/workloads/spmv/bridge.h"

// Numbers are written with as many digits as it takes to read them back exactly.
namespace benchd::spmv {

// Receives a file's text in pieces.
using TextSink = std::function<void(std::string_view)>;

void write_matrix_market(const Matrix& matrix, const TextSink& sink);
void write_matrix_market(const Vector& vector, bool is_complex, const TextSink& sink);

// Legacy VTK, with the displacement as point data. The nodes are moved by `factor` times it.
void write_vtk(const Truss& truss, const Vector& displacement, double factor, const TextSink& sink);

}  // namespace benchd::spmv
