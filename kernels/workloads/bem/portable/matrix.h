// The six matrices. Arithmetic bounds them, in the 36 Green's functions of a pair of triangles.
//
// Both bases are linear, so every operator follows from nine moments of one scalar function
// against the barycentric coordinates of the two triangles. A lane holds a trial triangle and meets
// a chunk of test triangles. Those follow a path on which a shared vertex keeps its corner, so the
// sums for a row stay in registers until its unknown leaves the path. All but the double layers
// are symmetric in their regular part: half of it is computed, and then mirrored. On a CPU, a
// double layer takes the entries on both sides of the diagonal from the same Green's functions.

// This is C as well.
// NOLINTBEGIN(modernize-*, performance-enum-size)

enum { both_ways = uses_gradient && !uses_rwg && !is_gpu };

// By part, test corner and trial corner.
typedef struct {
  lanes at[parts][3][3];
} Block;

typedef struct __attribute__((aligned(parts * sizeof(real)))) {
  real part[parts];
} Entry;

// Each triangle's edges from its first corner, and the offset between those corners.
typedef struct {
  Triple test[2];
  Triple trial[2];
  Triple gap;
} Shape;

BEM_INLINE Block zero_block() {
  Block block;
  BEM_UNROLL for (int i = 0; i < parts * 9; ++i) { block.at[i / 9][i / 3 % 3][i % 3] = splat(0); }
  return block;
}

BEM_INLINE Complex integrand(Distance r, lanes weight, real k) {
  const Green g = green(r, weight, k);
  if (uses_gradient) {
    return g.slope;
  }
  return g.value;
}

BEM_INLINE void add_moments(Block* moments, int part, Triple test_weights, Triple trial_sums) {
  BEM_UNROLL for (int i = 0; i < 9; ++i) {
    lanes* sum = &moments->at[part][i / 3][i % 3];
    *sum = test_weights.at[i / 3] * trial_sums.at[i % 3] + *sum;
  }
}

// What regular_sums leaves out, for its callers to apply once.
BEM_INLINE real regular_factor() {
  return (real)(BEM_INNER_WEIGHT * (BEM_INNER_OWN - BEM_INNER_OTHER));
}

// Over the six points, against each corner's coordinate: 12 operations, not 18, by symmetry. Seven
// of them are additions, for which some processors have units of their own.
BEM_INLINE Triple regular_sums(const Complex* g, int part) {
  const real outer =
      (real)(BEM_OUTER_WEIGHT * (BEM_OUTER_OWN - BEM_OUTER_OTHER)) / regular_factor();
  const real all_inner = (real)(BEM_INNER_WEIGHT * BEM_INNER_OTHER) / regular_factor();
  const real all_outer = (real)(BEM_OUTER_WEIGHT * BEM_OUTER_OTHER) / regular_factor();
  const lanes common = splat(all_inner) * (g[0].part[part] + g[1].part[part] + g[2].part[part]) +
                       splat(all_outer) * (g[3].part[part] + g[4].part[part] + g[5].part[part]);
  Triple sums;
  BEM_UNROLL for (int c = 0; c < 3; ++c) {
    sums.at[c] = splat(outer) * g[3 + c].part[part] + g[c].part[part] + common;
  }
  return sums;
}

// Sums over the inner triangle of a pair, by its corner and the outer triangle's point.
typedef struct {
  Complex at[3][6];
} Halfway;

// A point's height above a triangle is the same from all six of its points.
BEM_INLINE void sum_inner(Halfway* halfway, int point, const Complex* g, lanes height) {
  BEM_UNROLL for (int part = 0; part < parts; ++part) {
    const Triple sums = regular_sums(g, part);
    BEM_UNROLL for (int c = 0; c < 3; ++c) {
      halfway->at[c][point].part[part] = is_double_layer() ? height * sums.at[c] : sums.at[c];
    }
  }
}

BEM_INLINE Block sum_outer(const Halfway* halfway, bool is_test_outer) {
  Block moments;
  BEM_UNROLL for (int i = 0; i < parts * 3; ++i) {
    const Triple sums = regular_sums(halfway->at[i % 3], i / 3);
    BEM_UNROLL for (int c = 0; c < 3; ++c) {
      moments.at[i / 3][is_test_outer ? c : i % 3][is_test_outer ? i % 3 : c] = sums.at[c];
    }
  }
  return moments;
}

// With both_ways, leaves the integrands in `kept`, by trial point and test point.
BEM_INLINE Block regular_moments(BEM_GLOBAL const Quad* test, const Triple* trial, real k,
                                 Complex kept[6][6]) {
  Batch batch;
  if (in_stages) {
    BEM_UNROLL_ON_GPU for (int p = 0; p < 6; ++p) {
      BEM_UNROLL for (int q = 0; q < 6; ++q) {
        begin_distance(&batch, 6 * p + q, minus3(splat3(test[p]), trial[q]));
      }
    }
    finish_distances(&batch, 36);
  }
  Halfway halfway;
  BEM_UNROLL_ON_GPU for (int p = 0; p < 6; ++p) {
    const Triple x = splat3(test[p]);
    Complex g[6];
    BEM_UNROLL for (int q = 0; q < 6; ++q) {
      const Distance r =
          in_stages ? distance_at(&batch, 6 * p + q) : distance_of(minus3(x, trial[q]));
      g[q] = integrand(r, splat(1), k);
      BEM_UNROLL for (int part = 0; part < both_ways * parts; ++part) {
        kept[q][p].part[part] = g[q].part[part];
      }
    }
    sum_inner(&halfway, p, g, dot3(minus3(x, trial[0]), trial[triangle_normal]));
  }
  return sum_outer(&halfway, true);
}

// Of a double layer whose triangles swap their roles, but not their places in the block.
BEM_INLINE Block reverse_moments(BEM_GLOBAL const Quad* test, const Triple* trial,
                                 Complex kept[6][6]) {
  Halfway halfway;
  BEM_UNROLL for (int q = 0; q < 6; ++q) {
    sum_inner(&halfway, q, kept[q],
              dot3(minus3(trial[q], splat3(test[0])), splat3(test[triangle_normal])));
  }
  return sum_outer(&halfway, false);
}

// The integrals of B(x - p, y - q) for each test corner p and trial corner q, where B is bilinear
// and has the values e[i][j] on the edges. Adds `uniform` times the integral of 1 to each.
BEM_INLINE Block corner_integrals(const Block* moments, lanes e[2][2], lanes uniform) {
  Block result;
  BEM_UNROLL for (int part = 0; part < parts; ++part) {
    const lanes(*m)[3] = moments->at[part];
    const lanes x[2] = {m[1][0] + m[1][1] + m[1][2], m[2][0] + m[2][1] + m[2][2]};
    const lanes y[2] = {m[0][1] + m[1][1] + m[2][1], m[0][2] + m[1][2] + m[2][2]};
    const lanes whole = y[0] + y[1] + (m[0][0] + m[1][0] + m[2][0]);
    lanes(*out)[3] = result.at[part];
    out[0][0] = m[1][1] * e[0][0] + m[1][2] * e[0][1] + m[2][1] * e[1][0] + m[2][2] * e[1][1];
    if (!uses_gradient) {
      out[0][0] = uniform * whole + out[0][0];
    }
    BEM_UNROLL for (int j = 0; j < 2; ++j) {
      out[0][j + 1] = out[0][0] - x[0] * e[0][j] - x[1] * e[1][j];
    }
    BEM_UNROLL for (int i = 0; i < 2; ++i) {
      const lanes shift = y[0] * e[i][0] + y[1] * e[i][1];
      out[i + 1][0] = out[0][0] - shift;
      out[i + 1][1] = whole * e[i][0] + (out[0][1] - shift);
      out[i + 1][2] = whole * e[i][1] + (out[0][2] - shift);
    }
  }
  return result;
}

// An RWG function is a multiple of x - p, and its divergence is twice that multiple. So the entry
// is i times the integral of G (4/k - k (x - p).(y - q)).
BEM_INLINE Block electric_entries(const Block* moments, const Shape* shape, real k) {
  lanes e[2][2];
  BEM_UNROLL for (int i = 0; i < 4; ++i) {
    e[i / 2][i % 2] = splat(-k) * dot3(shape->test[i / 2], shape->trial[i % 2]);
  }
  const Block integrals = corner_integrals(moments, e, splat(4 / k));
  Block entries;
  BEM_UNROLL for (int i = 0; i < 9; ++i) {
    entries.at[0][i / 3][i % 3] = splat(-1) * integrals.at[parts - 1][i / 3][i % 3];
    entries.at[parts - 1][i / 3][i % 3] = integrals.at[0][i / 3][i % 3];
  }
  return entries;
}

// In the triple product, x - y may be replaced by p - q. So the entry is (p - q) dotted with the
// integral of slope (y - q) x (x - p).
BEM_INLINE Block magnetic_entries(const Block* moments, const Shape* shape) {
  Block entries = zero_block();
  BEM_UNROLL for (int axis = 0; axis < 3; ++axis) {
    lanes e[2][2];
    BEM_UNROLL for (int i = 0; i < 4; ++i) {
      e[i / 2][i % 2] = cross_along(axis, shape->trial[i % 2], shape->test[i / 2]);
    }
    const Block integrals = corner_integrals(moments, e, splat(0));
    BEM_UNROLL for (int i = 0; i < parts * 9; ++i) {
      const int p = i / 3 % 3;
      const int q = i % 3;
      lanes offset = shape->gap.at[axis];
      offset = p == 0 ? offset : offset + shape->test[p - 1].at[axis];
      offset = q == 0 ? offset : offset - shape->trial[q - 1].at[axis];
      entries.at[i / 9][p][q] = offset * integrals.at[i / 9][p][q] + entries.at[i / 9][p][q];
    }
  }
  return entries;
}

BEM_SHARED Block rwg_entries(const Block* moments, const Shape* shape, real k) {
  if (uses_gradient) {
    return magnetic_entries(moments, shape);
  }
  return electric_entries(moments, shape, k);
}

// Turns a pair's moments into its share of nine entries.
BEM_INLINE void add_entries(Block* sums, Block moments, const Shape* shape, Triple test_scales,
                            Triple trial_scales, real k) {
  if (uses_rwg) {
    moments = rwg_entries(&moments, shape, k);
  }
  BEM_UNROLL for (int i = 0; i < parts * 9; ++i) {
    const int p = i / 3 % 3;
    const int q = i % 3;
    // P1's three scales are equal.
    const lanes scale = test_scales.at[uses_rwg ? p : 0] * trial_scales.at[uses_rwg ? q : 0];
    sums->at[i / 9][p][q] = scale * moments.at[i / 9][p][q] + sums->at[i / 9][p][q];
  }
}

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

// From the trial triangle to the test triangle, at one point of a singular rule.
BEM_INLINE Triple singular_offset(BEM_GLOBAL const Quad* point, const Shape* shape) {
  const Triple x = splat3(point[0]);
  const Triple y = splat3(point[1]);
  Triple d;
  BEM_UNROLL for (int axis = 0; axis < 3; ++axis) {
    d.at[axis] = x.at[1] * shape->test[0].at[axis] + x.at[2] * shape->test[1].at[axis] -
                 y.at[1] * shape->trial[0].at[axis] - y.at[2] * shape->trial[1].at[axis];
  }
  return d;
}

// Both lengths divide that of any share of a rule.
enum { singular_group = 4, singular_stage = is_gpu ? singular_group : 32 };

// One stage's points.
BEM_INLINE void add_singular_moments(Block* moments, BEM_GLOBAL const Quad* rule,
                                     const Shape* shape, Triple normal, real k) {
  Batch batch;
  lanes heights[singular_stage];
  BEM_UNROLL_ON_GPU for (int first = 0; first < singular_stage; first += singular_group) {
    BEM_UNROLL for (int j = 0; j < singular_group; ++j) {
      const int i = first + j;
      const Triple d = singular_offset(rule + 2 * i, shape);
      begin_distance(&batch, i, d);
      if (is_double_layer()) {
        heights[i] = dot3(d, normal);
      }
    }
  }
  finish_distances(&batch, singular_stage);
  lanes values[parts][singular_stage];
  BEM_UNROLL_ON_GPU for (int first = 0; first < singular_stage; first += singular_group) {
    BEM_UNROLL for (int j = 0; j < singular_group; ++j) {
      const int i = first + j;
      const lanes weight = splat(rule[2 * i].at[3] * deferred_factor());
      const Complex g =
          integrand(distance_at(&batch, i), is_double_layer() ? weight * heights[i] : weight, k);
      BEM_UNROLL for (int part = 0; part < parts; ++part) { values[part][i] = g.part[part]; }
    }
  }
  BEM_UNROLL for (int part = 0; part < parts; ++part) {
    BEM_UNROLL_ON_GPU for (int i = 0; i < singular_stage; ++i) {
      const lanes value = values[part][i];
      const Triple y = splat3(rule[2 * i + 1]);
      const Triple sums = {{value * y.at[0], value * y.at[1], value * y.at[2]}};
      add_moments(moments, part, splat3(rule[2 * i]), sums);
    }
  }
}

// One vector of touching pairs. A GPU has too few of them, and takes one share of their rule.
BEM_INLINE void add_singular(const MatrixArguments* a, real k, int vector, int share) {
  Triple pair[pair_fields];
  load_record(a->pairs, vector, pair_fields, pair);
  BEM_GLOBAL const int* index = a->pair_index + (size_t)vector * lane_count * pair_indices;
  const Shape shape = {{pair[pair_test_edges], pair[pair_test_edges + 1]},
                       {pair[pair_trial_edges], pair[pair_trial_edges + 1]},
                       {{splat(0), splat(0), splat(0)}}};
  const int points =
      (index[pair_rule_end] - index[pair_rule_begin]) / (is_gpu ? gpu_rule_shares : 1);
  const int begin = index[pair_rule_begin] + share * points;
  Block moments = zero_block();
  for (int point = begin; point < begin + points; point += singular_stage) {
    add_singular_moments(&moments, (BEM_GLOBAL const Quad*)a->rule + 2 * point, &shape,
                         pair[pair_normal], k);
  }
  Block sums = zero_block();
  add_entries(&sums, moments, &shape, pair[pair_test_scales], pair[pair_trial_scales], k);
  real values[3][parts * 3 * lane_count];
  BEM_UNROLL for (int corner = 0; corner < 3; ++corner) {
    store_corner(&sums, corner, values[corner]);
  }
  BEM_UNROLL_ON_GPU for (int i = 0; i < 9 * lane_count; ++i) {
    const int corner = i / (3 * lane_count);
    const int slot = i % (3 * lane_count);
    BEM_GLOBAL const int* own = index + slot % lane_count * pair_indices;
    add_to_entry(matrix_row(a, own[pair_rows + corner]) +
                     (size_t)own[pair_columns + slot / lane_count] * parts,
                 values[corner][slot], values[corner][(parts - 1) * 3 * lane_count + slot], true);
  }
}

// NOLINTEND(modernize-*, performance-enum-size)
