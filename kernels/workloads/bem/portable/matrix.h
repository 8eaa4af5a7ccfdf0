// Gathers the pairs' integrals into a matrix. A lane holds a trial triangle and meets a chunk of
// test triangles. Those follow a path on which a shared vertex keeps its corner, so the sums for a
// row stay in registers until its unknown leaves the path. All but the double layers are symmetric
// in their regular part: half of it is computed, and then mirrored. On a CPU, a double layer takes
// the entries on both sides of the diagonal from the same Green's functions.

// This is C as well.
// NOLINTBEGIN(modernize-*, performance-enum-size)

BEM_INLINE void add_to_entry(BEM_GLOBAL real* entry, real re, real im, bool contended) {
  if (contended && oscillates) {
    add_two_atomically(entry, re, im);
  } else if (contended) {
    add_atomically(entry, re);
  } else {
    entry[0] += re;
    if (oscillates) {
      entry[1] += im;
    }
  }
}

BEM_INLINE BEM_GLOBAL real* matrix_row(const MatrixArguments* a, int row) {
  return (BEM_GLOBAL real*)a->matrix + (size_t)row * a->side * parts;
}

// One test corner's sums, as [part][trial corner][lane].
BEM_INLINE void store_corner(const Block* sums, int corner, real* values) {
  BEM_UNROLL for (int i = 0; i < parts * 3; ++i) {
    store_lanes(sums->at[i / 3][corner][i % 3], values + i * lane_count);
  }
}

#ifdef BEM_HAS_WARPS

// Neighbouring trial triangles mostly have the same vertex at a corner, and atomics on one entry
// queue up. So runs of up to four threads with the same column join their values first.
typedef struct {
  int at[3];
  bool begins_run[3];
  // Threads from this one to the end of its run.
  int rest_of_run[3];
} Columns;

BEM_INLINE void find_runs(Columns* columns) {
  const int lane = lane_in_warp();
  BEM_UNROLL for (int c = 0; c < 3; ++c) {
    const int column = columns->at[c];
    const unsigned changes = warp_vote(int_from_above(column, 1) != column) << 1 | 1;
    columns->begins_run[c] = leading_zeros(changes << (31 - lane)) % 4 == 0;
    const unsigned ends = warp_vote(columns->begins_run[c]) >> 1 >> lane | 1U << (31 - lane);
    columns->rest_of_run[c] = 32 - leading_zeros(ends & -ends);
  }
}

BEM_INLINE void add_to_row(BEM_GLOBAL real* row, const Columns* columns, real* values) {
  BEM_UNROLL for (int i = 0; i < parts * 3; ++i) {
    BEM_UNROLL for (int distance = 1; distance <= 2; ++distance) {
      const real other = real_from_above(values[i], distance);
      values[i] = distance < columns->rest_of_run[i % 3] ? values[i] + other : values[i];
    }
  }
  BEM_UNROLL for (int c = 0; c < 3; ++c) {
    if (columns->begins_run[c]) {
      add_to_entry(row + (size_t)columns->at[c] * parts, values[c], values[(parts - 1) * 3 + c],
                   true);
    }
  }
}

#else

typedef struct {
  int at[3 * lane_count];
} Columns;

BEM_INLINE void add_to_row(BEM_GLOBAL real* row, const Columns* columns, const real* values) {
  BEM_UNROLL for (int n = 0; n < 3 * lane_count; ++n) {
    // Corners take turns, since the next lane's add at the same one would wait for this.
    const int i = n % 3 * lane_count + n / 3;
    add_to_entry(row + (size_t)columns->at[i] * parts, values[i],
                 values[(parts - 1) * 3 * lane_count + i], is_gpu);
  }
}

#endif

// Rows whose sums are complete. A CPU lets a few gather, since adding one at once would wait for
// the end of its pair's chain of operations, with the next pair's stuck behind.
enum { most_waiting = is_gpu ? 1 : 16 };

typedef struct {
  // By way, and as store_corner leaves them.
  real values[most_waiting][(1 + both_ways) * parts * 3 * lane_count];
  int rows[most_waiting];
  int count;
} Waiting;

// One thread adds to both an entry above the diagonal and its mirror image: the one that has the
// upper one's row. Triangles that do not touch add nothing to the diagonal.
BEM_SHARED void add_both_ways(BEM_GLOBAL real* across, BEM_GLOBAL real* down, size_t side, int row,
                              const Columns* columns, const real* values) {
  const real* reversed = values + parts * 3 * lane_count;
  BEM_UNROLL for (int n = 0; n < 3 * lane_count; ++n) {
    const int i = n % 3 * lane_count + n / 3;
    const int imaginary = (parts - 1) * 3 * lane_count + i;
    const size_t column = columns->at[i];
    if (columns->at[i] > row) {
      add_to_entry(across + column * parts, values[i], values[imaginary], false);
      add_to_entry(down + column * side * parts, reversed[i], reversed[imaginary], false);
    }
  }
}

BEM_SHARED void add_waiting(const MatrixArguments* a, const Columns* columns, Waiting* waiting) {
  for (int i = 0; i < waiting->count; ++i) {
    const int row = waiting->rows[i];
    if (both_ways) {
      add_both_ways(matrix_row(a, row), (BEM_GLOBAL real*)a->matrix + (size_t)row * parts, a->side,
                    row, columns, waiting->values[i]);
    } else {
      add_to_row(matrix_row(a, row), columns, waiting->values[i]);
    }
  }
  waiting->count = 0;
}

// The trial triangle's scales, or zeros where the pair is left to its mirror image or touches.
BEM_INLINE Triple masked_scales(BEM_GLOBAL const Quad* test, const Triple* trial) {
  lanes mask = splat(deferred_factor() * regular_factor() * regular_factor());
  if (!is_double_layer()) {
    mask = zero_unless_less(splat(test[triangle_place].at[0]), trial[triangle_place].at[0], mask);
  }
  const Triple vertices = splat3(test[triangle_vertices]);
  BEM_UNROLL for (int i = 0; i < 9; ++i) {
    mask = zero_if_equal(vertices.at[i / 3], trial[triangle_vertices].at[i % 3], mask);
  }
  const Triple scales = trial[triangle_scales];
  const Triple masked = {{mask * scales.at[0], mask * scales.at[1], mask * scales.at[2]}};
  return masked;
}

// To sums[0], and the other way round to sums[1].
BEM_INLINE void add_regular_pair(Block* sums, BEM_GLOBAL const Quad* test, const Triple* trial,
                                 real k) {
  Complex kept[6][6];
  const Block moments = regular_moments(test, trial, k, kept);
  const Shape shape = {{splat3(test[triangle_edges]), splat3(test[triangle_edges + 1])},
                       {trial[triangle_edges], trial[triangle_edges + 1]},
                       minus3(splat3(test[triangle_corner]), trial[triangle_corner])};
  const Triple test_scales = splat3(test[triangle_scales]);
  const Triple trial_scales = masked_scales(test, trial);
  add_entries(sums, moments, &shape, test_scales, trial_scales, k);
  if (both_ways) {
    add_entries(sums + 1, reverse_moments(test, trial, kept), &shape, test_scales, trial_scales, k);
  }
}

BEM_INLINE void load_record(BEM_GLOBAL const void* records, int vector, int fields,
                            Triple* record) {
  BEM_GLOBAL const real* first =
      (BEM_GLOBAL const real*)records + (size_t)vector * fields * 3 * lane_count;
  BEM_UNROLL_ON_GPU for (int field = 0; field < fields; ++field) {
    record[field] = load3(first + field * 3 * lane_count, lane_count);
  }
}

// Unknowns are numbered along the path, so this holds for little more than half of all pairs.
BEM_INLINE bool has_row_before(const MatrixArguments* a, int triangle, int column) {
  BEM_GLOBAL const int* rows = a->unknowns + 3 * triangle;
  return rows[0] < column || rows[1] < column || rows[2] < column;
}

// One chunk of test triangles against one vector of trial triangles. On a CPU, chunks that run
// together must share no unknown. On a GPU, whole warps must call it.
BEM_INLINE void add_regular(const MatrixArguments* a, real k, int chunk, int vector) {
  int begin = chunk * a->chunk_length;
  const int last_trial = ((vector + 1) * lane_count - 1) | (is_gpu ? trial_multiple - 1 : 0);
  int end =
      begin + a->chunk_length < a->triangle_count ? begin + a->chunk_length : a->triangle_count;
  end = !is_double_layer() && last_trial < end ? last_trial : end;
  int last_column = 0;
  for (int i = 0; both_ways && i < 3 * lane_count; ++i) {
    const int column = a->unknowns[3 * vector * lane_count + i];
    last_column = column > last_column ? column : last_column;
  }
  while (both_ways && begin < end && !has_row_before(a, begin, last_column)) {
    ++begin;
  }
  if (begin >= end) {
    return;
  }
  Triple trial[triangle_fields];
  load_record(a->trials, vector, triangle_fields, trial);
  Columns columns;
  BEM_UNROLL_ON_GPU for (int i = 0; i < 3 * lane_count; ++i) {
    columns.at[i] = a->unknowns[3 * (vector * lane_count + i % lane_count) + i / lane_count];
  }
#ifdef BEM_HAS_WARPS
  find_runs(&columns);
#endif

  Waiting waiting;
  waiting.count = 0;
  Block sums[2] = {zero_block(), zero_block()};
  for (int t = begin; t < end; ++t) {
    if (!both_ways || has_row_before(a, t, last_column)) {
      add_regular_pair(sums, (BEM_GLOBAL const Quad*)a->tests + (size_t)t * triangle_fields, trial,
                       k);
    }
    BEM_UNROLL for (int corner = 0; corner < 3; ++corner) {
      const int row = a->unknowns[3 * t + corner];
      if (t + 1 < end && a->unknowns[3 * t + 3 + corner] == row) {
        continue;
      }
      const int slot = is_gpu ? 0 : waiting.count++;
      waiting.rows[slot] = row;
      BEM_UNROLL for (int way = 0; way <= both_ways; ++way) {
        store_corner(sums + way, corner, waiting.values[slot] + way * parts * 3 * lane_count);
        BEM_UNROLL for (int i = 0; i < parts * 3; ++i) {
          sums[way].at[i / 3][corner][i % 3] = splat(0);
        }
      }
      if (is_gpu) {
        add_to_row(matrix_row(a, row), &columns, waiting.values[0]);
      }
    }
    if (!is_gpu && (waiting.count + 3 > most_waiting || t + 1 == end)) {
      add_waiting(a, &columns, &waiting);
    }
  }
}

// Gives an entry on or above the diagonal, and its mirror image, the sum of the two.
BEM_INLINE void mirror_entry(const MatrixArguments* a, int row, int column) {
  BEM_GLOBAL Entry* above = (BEM_GLOBAL Entry*)matrix_row(a, row) + column;
  BEM_GLOBAL Entry* below = (BEM_GLOBAL Entry*)matrix_row(a, column) + row;
  Entry sum = *above;
  const Entry image = *below;
  BEM_UNROLL for (int part = 0; part < parts; ++part) { sum.part[part] += image.part[part]; }
  *above = sum;
  *below = sum;
}

// For a CPU: side_multiple rows, so that each row below them is met in whole cache lines.
BEM_INLINE void mirror_column(const MatrixArguments* a, int band, int column) {
  const int first = band * side_multiple;
  const int end = column < first + side_multiple ? column + 1 : first + side_multiple;
  for (int row = first; row < end; ++row) {
    mirror_entry(a, row, column);
  }
}

// NOLINTEND(modernize-*, performance-enum-size)
