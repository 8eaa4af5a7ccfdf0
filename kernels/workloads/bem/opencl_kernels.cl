// The entry points. A GPU has a work-item for each small piece of work; a CPU's work-items loop
// over many, as the threads of the CPU back end do.

#define MATRIX_PARAMETERS                                                        \
  real k, global const real *restrict tests, global const real *restrict trials, \
      global const int *restrict unknowns, global const real *restrict pairs,    \
      global const int *restrict pair_index, global const real *restrict rule,   \
      global real *restrict matrix, int side, int triangle_count, int chunk_length, int pair_count
#define MATRIX_ARGUMENTS                                           \
  {tests,  trials, unknowns,       pairs,        pair_index, rule, \
   matrix, side,   triangle_count, chunk_length, pair_count}

kernel void clear(global uint4* output, ulong count, uint count_per_item) {
  const ulong first = get_global_id(0) * count_per_item;
  for (ulong i = first; i < min(count, first + count_per_item); ++i) {
    output[i] = 0;
  }
}

#if IS_GPU

kernel void regular(MATRIX_PARAMETERS) {
  const MatrixArguments a = MATRIX_ARGUMENTS;
  if (get_global_id(0) * lane_count / trial_multiple * trial_multiple < triangle_count) {
    add_regular(&a, k, get_group_id(1), get_global_id(0));
  }
}

kernel void mirror(MATRIX_PARAMETERS) {
  const MatrixArguments a = MATRIX_ARGUMENTS;
  if (get_global_id(1) <= get_global_id(0)) {
    mirror_entry(&a, get_global_id(1), get_global_id(0));
  }
}

#else

kernel void regular(MATRIX_PARAMETERS, global const int* chunks) {
  const MatrixArguments a = MATRIX_ARGUMENTS;
  for (int vector = 0; vector * lane_count < triangle_count; ++vector) {
    add_regular(&a, k, chunks[get_group_id(1)], vector);
  }
}

kernel void mirror(MATRIX_PARAMETERS) {
  const MatrixArguments a = MATRIX_ARGUMENTS;
  // Drivers deal out runs of work-items, so long bands alternate with short ones.
  const int item = get_global_id(0);
  const int band = item % 2 == 0 ? item / 2 : side / side_multiple - 1 - item / 2;
  for (int column = band * side_multiple; column < side; ++column) {
    mirror_column(&a, band, column);
  }
}

#endif

kernel void singular(MATRIX_PARAMETERS) {
  const MatrixArguments a = MATRIX_ARGUMENTS;
  if (get_global_id(0) * lane_count < pair_count) {
    add_singular(&a, k, get_global_id(0), get_group_id(1));
  }
}

kernel void potential(real k, global const real* restrict sources,
                      global const real* restrict densities, global const real* restrict points,
                      global real* restrict field, int source_count, int point_count) {
  const PotentialArguments a = {sources, densities, points, field, source_count, point_count};
  const int item = get_global_id(0);
  if (item * lane_count < point_count / point_vectors) {
    for (int slice = get_group_id(1); slice * slice_length < source_count;
         slice += get_num_groups(1)) {
      add_potential(&a, k, item, slice);
    }
  }
}
