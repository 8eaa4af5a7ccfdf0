// The six potentials. A work item holds a few vectors of points and reads each source, a weighted
// quadrature point, once for all of them. Arithmetic bounds it; on a GPU in fp32, the unit for
// roots and sines does for the scalar potentials.

// This is C as well.
// NOLINTBEGIN(modernize-*, performance-enum-size)

enum {
  point_vectors = uses_rwg ? rwg_point_vectors : p1_point_vectors,
  field_reals = (uses_rwg ? 3 : 1) * parts
};

// As [component][part].
typedef struct {
  lanes at[field_reals];
} Field;

// The host has put every constant, and every sign, into the densities.
BEM_INLINE void add_source(Field* sum, Triple d, lanes scalar, Triple vector, real k) {
  const Green g = green(d, k);
  BEM_UNROLL for (int i = 0; i < field_reals; ++i) {
    const int axis = i / parts;
    const lanes value = g.value.part[i % parts];
    const lanes slope = g.slope.part[i % parts];
    if (is_double_layer()) {
      sum->at[i] = slope * scalar + sum->at[i];
    } else if (uses_gradient) {
      sum->at[i] = slope * cross_along(axis, d, vector) + sum->at[i];
    } else if (uses_rwg) {
      sum->at[i] = value * vector.at[axis] + (slope * scalar * d.at[axis] + sum->at[i]);
    } else {
      sum->at[i] = value * scalar + sum->at[i];
    }
  }
}

// For a double layer: a point's height above a triangle is the same from all six of its sources.
BEM_INLINE void add_triangle(Field* sum, Triple x, BEM_GLOBAL const Quad* sources, Triple normal,
                             real k) {
  Field six;
  // Unlike zero, this is no addition for the compiler to keep.
  BEM_UNROLL for (int i = 0; i < field_reals; ++i) { six.at[i] = splat(-0.0F); }
  BEM_UNROLL for (int s = 0; s < 6; ++s) {
    const Quad source = sources[s];
    add_source(&six, minus3(x, splat3(source)), splat(source.at[3]), normal, k);
  }
  const lanes height = dot3(minus3(x, splat3(sources[0])), normal);
  BEM_UNROLL for (int i = 0; i < field_reals; ++i) { sum->at[i] = height * six.at[i] + sum->at[i]; }
}

BEM_SHARED void add_to_field(BEM_GLOBAL real* field, lanes sum) {
  real values[lane_count];
  store_lanes(sum, values);
  BEM_UNROLL_ON_GPU for (int lane = 0; lane < lane_count; ++lane) {
    if (is_gpu) {
      add_atomically(field + lane, values[lane]);
    } else {
      field[lane] += values[lane];
    }
  }
}

// One slice of the sources at one item's points. On a CPU, an item's slices must run in turn.
BEM_INLINE void add_potential(const PotentialArguments* a, real k, int item, int slice) {
  const size_t first = (size_t)item * lane_count;
  const size_t count = a->point_count;
  const size_t spacing = count / point_vectors;
  Triple x[point_vectors];
  Field sums[point_vectors];
  BEM_UNROLL for (int v = 0; v < point_vectors; ++v) {
    x[v] = load3((BEM_GLOBAL const real*)a->points + first + v * spacing, count);
    BEM_UNROLL for (int i = 0; i < field_reals; ++i) { sums[v].at[i] = splat(0); }
  }

  const size_t begin = (size_t)slice * slice_length;
  // Whole triangles go with the slice in which they end.
  const int lead = is_double_layer() ? begin % 6 : 0;
  BEM_GLOBAL const Quad* sources = (BEM_GLOBAL const Quad*)a->sources + (begin - lead);
  BEM_GLOBAL const Quad* densities = (BEM_GLOBAL const Quad*)a->densities + (begin - lead);
  if (is_double_layer()) {
    for (int s = 0; s + 6 <= lead + slice_length; s += 6) {
      const Triple normal = splat3(densities[s]);
      BEM_UNROLL for (int v = 0; v < point_vectors; ++v) {
        add_triangle(&sums[v], x[v], sources + s, normal, k);
      }
    }
  } else {
    BEM_UNROLL_4_ON_GPU for (int s = 0; s < slice_length; ++s) {
      const Quad source = sources[s];
      const Triple vector = splat3(densities[s]);
      BEM_UNROLL for (int v = 0; v < point_vectors; ++v) {
        add_source(&sums[v], minus3(x[v], splat3(source)), splat(source.at[3]), vector, k);
      }
    }
  }

  BEM_UNROLL for (int i = 0; i < point_vectors * field_reals; ++i) {
    const int v = i / field_reals;
    const int j = i % field_reals;
    // The electric field is i times its sum.
    const bool is_turned = uses_rwg && !uses_gradient;
    const real factor = is_turned && j % 2 == 0 ? -deferred_factor() : deferred_factor();
    add_to_field((BEM_GLOBAL real*)a->field + j * count + first + v * spacing,
                 splat(factor) * sums[v].at[is_turned ? j ^ 1 : j]);
  }
}

// NOLINTEND(modernize-*, performance-enum-size)
