// What the host and the kernels agree on. The files of this folder are in the common subset of
// C++, CUDA and OpenCL C; green.h says what a back end adds to them.

#ifndef __OPENCL_VERSION__
#pragma once
#define BEM_GLOBAL
namespace benchd::bem {
#endif
// NOLINTBEGIN(modernize-use-using, performance-enum-size, readability-enum-initial-value)

// The regular rule has two orbits of three points. Point c of an orbit has the barycentric
// coordinate OWN at corner c, and OTHER at the other two.
#define BEM_INNER_OWN 0.108103018168070
#define BEM_INNER_OTHER 0.445948490915965
#define BEM_INNER_WEIGHT 0.223381589678011
#define BEM_OUTER_OWN 0.816847572980459
#define BEM_OUTER_OTHER 0.091576213509771
#define BEM_OUTER_WEIGHT 0.109951743655322

// A record is a row of triples. An array of records is stored either "in quads", each triple padded
// to four numbers, or "in lanes", as [vector][triple][axis][lane].

// The record of a triangle, which begins with its six points.
enum TriangleField {
  triangle_corner = 6,
  // Two triples: from the first corner to the others.
  triangle_edges,
  // For each corner, the constant factor of its basis function times the area.
  triangle_scales = triangle_edges + 2,
  triangle_normal,
  triangle_vertices,
  // Its place in the array.
  triangle_place,
  triangle_fields
};

// The record of two triangles that touch at the first corner of each.
enum PairField {
  pair_test_edges = 0,
  pair_trial_edges = 2,
  pair_test_scales = 4,
  pair_trial_scales,
  pair_normal,
  pair_fields
};

// The integers that go with it.
enum PairIndex {
  pair_rows = 0,
  pair_columns = 3,
  pair_rule_begin = 6,
  pair_rule_end,
  pair_indices
};

// Pointers to void are to numbers of the case's precision.
typedef struct {
  // The same triangles in quads and in lanes, and three unknowns for each.
  BEM_GLOBAL const void* tests;
  BEM_GLOBAL const void* trials;
  BEM_GLOBAL const int* unknowns;
  // In lanes. Those of one vector share a rule.
  BEM_GLOBAL const void* pairs;
  BEM_GLOBAL const int* pair_index;
  // Two quads a point: the test triangle's barycentric coordinates and the weight, then the
  // trial's.
  BEM_GLOBAL const void* rule;
  // By rows, with the parts of a complex entry side by side.
  BEM_GLOBAL void* matrix;
  int side;
  int triangle_count;
  int chunk_length;
  int pair_count;
} MatrixArguments;

typedef struct {
  // A quad each: the position with the scalar density, and the vector density or, in P1,
  // the normal.
  BEM_GLOBAL const void* sources;
  BEM_GLOBAL const void* densities;
  // As [axis][point] and [component][part][point].
  BEM_GLOBAL const void* points;
  BEM_GLOBAL void* field;
  int source_count;
  int point_count;
} PotentialArguments;

enum Blocking {
  // The side of a matrix is a multiple of this.
  side_multiple = 32,
  // So is the number of trial triangles, which fills any vector and any warp.
  trial_multiple = 32,
  // Vectors of points that share the reading of a source.
  p1_point_vectors = 4,
  rwg_point_vectors = 2,
  // A CPU's Green's functions at a time: those of a pair of triangles. Loops this short, of a fixed
  // length, end without a wrong prediction.
  batch_length = 36,
  // Sources that are summed in registers. Short sums also keep fp32's rounding small. A CPU's last
  // slice may have fewer batches.
  slice_length = 7 * batch_length,
  gpu_group = 64,
  gpu_chunk_length = 32,
  // It divides the length of every singular rule.
  gpu_rule_shares = 4,
  gpu_most_slices = 4096,
  // A warp covers whole 32-byte sectors on both sides of the diagonal.
  gpu_mirror_columns = 8,
  gpu_mirror_rows = 32
};

// NOLINTEND(modernize-use-using, performance-enum-size, readability-enum-initial-value)
#ifndef __OPENCL_VERSION__
}  // namespace benchd::bem
#endif
