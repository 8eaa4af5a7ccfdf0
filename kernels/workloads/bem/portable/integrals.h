// What a pair of triangles adds to the six matrices. Arithmetic bounds it, in the pair's 36 Green's
// functions. Both bases are linear, so every operator follows from nine moments of one scalar
// function against the barycentric coordinates of the two triangles.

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

// NOLINTEND(modernize-*, performance-enum-size)
