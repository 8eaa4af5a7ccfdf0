#pragma once

#include <array>
#include <memory>

#include "kernels/workloads/spmv/matrix.h"

namespace benchd::spmv {

// A plane truss of pin-jointed bars, in metres and newtons. Node i moves by unknowns 2i and 2i + 1.
struct Truss {
  struct Node {
    double x;
    double y;
    bool is_support = false;
    double vertical_load = 0;
  };
  struct Bar {
    std::array<Index, 2> ends;
    double area;
  };

  std::vector<Node> nodes;
  std::vector<Bar> bars;
};

// The study's suspension bridge, with that distance between its towers.
Truss make_bridge(double span);
// Of its stiffness matrix, without building either.
Shape bridge_shape(double span);

// A support's rows and columns are those of the identity.
std::unique_ptr<CsrMatrix> stiffness_matrix(const Truss& truss);
Vector load_vector(const Truss& truss);

}  // namespace benchd::spmv
