// The six potentials. A work item holds a few vectors of points and reads each source, a weighted
// quadrature point, once for all of them. Arithmetic bounds it; on a GPU in fp32, the unit for
// roots and sines does for the scalar potentials.

// This is C as well.
// NOLINTBEGIN(modernize-*, performance-enum-size)

enum {
  point_vectors = uses_rwg ? rwg_point_vectors : p1_point_vectors,
  field_reals = (uses_rwg ? 3 : 1) * parts,
  // Sources that meet one vector of points together. For a double layer, those of one triangle.
  plain_group = in_stages ? 4 : 1,
  source_group = uses_gradient && !uses_rwg ? 6 : plain_group,
  unrolled_groups = is_gpu && source_group == 1 ? 4 : 1
};

// As [component][part].
typedef struct {
  lanes at[field_reals];
} Field;

// The host has put every constant, and every sign, into the densities.
BEM_INLINE void add_source(Field* sum, Triple d, Distance r, lanes scalar, Triple vector, real k) {
  const Green plain = green(r, splat(1), k);
  const Green weighted = green(r, scalar, k);
  BEM_UNROLL for (int i = 0; i < field_reals; ++i) {
    const int axis = i / parts;
    const int part = i % parts;
    if (is_double_layer()) {
      sum->at[i] = weighted.slope.part[part] + sum->at[i];
    } else if (uses_gradient) {
      sum->at[i] = plain.slope.part[part] * cross_along(axis, d, vector) + sum->at[i];
    } else if (uses_rwg) {
      sum->at[i] = plain.value.part[part] * vector.at[axis] +
                   (weighted.slope.part[part] * d.at[axis] + sum->at[i]);
    } else {
      sum->at[i] = weighted.value.part[part] + sum->at[i];
    }
  }
}

// In stages, the group's distances begin at `first` in the batch.
BEM_INLINE void add_group(Field* sum, Triple x, BEM_GLOBAL const Quad* sources,
                          BEM_GLOBAL const Quad* densities, const Batch* batch, int first, real k) {
  // One chain of additions through all groups would bound the loop.
  const bool sums_apart = is_double_layer() || (in_stages && !uses_rwg);
  Field own;
  // Unlike zero, this is no addition for the compiler to keep.
  BEM_UNROLL for (int i = 0; i < field_reals; ++i) { own.at[i] = splat(-0.0F); }
  BEM_UNROLL for (int s = 0; s < source_group; ++s) {
    const Quad source = sources[s];
    const Triple d = minus3(x, splat3(source));
    add_source(sums_apart ? &own : sum, d,
               in_stages ? distance_at(batch, first + s) : distance_of(d), splat(source.at[3]),
               splat3(densities[s]), k);
  }
  if (sums_apart) {
    // A point's height above a triangle is the same from all six of its sources.
    const lanes height =
        is_double_layer() ? dot3(minus3(x, splat3(sources[0])), splat3(densities[0])) : splat(1);
    BEM_UNROLL for (int i = 0; i < parts; ++i) { sum->at[i] = height * own.at[i] + sum->at[i]; }
  }
}

// One slice at one vector of points.
BEM_INLINE Field add_in_stages(Field sum, Triple x, BEM_GLOBAL const Quad* sources,
                               BEM_GLOBAL const Quad* densities, int length, real k) {
  Batch batch;
  for (int first = 0; first < length; first += batch_length) {
    BEM_UNROLL_ON_GPU for (int s = 0; s < batch_length; s += source_group) {
      BEM_UNROLL for (int i = 0; i < source_group; ++i) {
        begin_distance(&batch, s + i, minus3(x, splat3(sources[first + s + i])));
      }
    }
    finish_distances(&batch, batch_length);
    BEM_UNROLL_ON_GPU for (int s = 0; s < batch_length; s += source_group) {
      add_group(&sum, x, sources + first + s, densities + first + s, &batch, s, k);
    }
  }
  return sum;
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
  BEM_GLOBAL const Quad* sources = (BEM_GLOBAL const Quad*)a->sources + begin;
  BEM_GLOBAL const Quad* densities = (BEM_GLOBAL const Quad*)a->densities + begin;
  const int rest = a->source_count - slice * slice_length;
  const int length = !is_gpu && rest < slice_length ? rest : (int)slice_length;
  if (in_stages) {
    BEM_UNROLL_ON_GPU for (int v = 0; v < point_vectors; ++v) {
      sums[v] = add_in_stages(sums[v], x[v], sources, densities, length, k);
    }
  } else {
    for (int step = 0; step < length; step += unrolled_groups * source_group) {
      BEM_UNROLL for (int i = 0; i < unrolled_groups * point_vectors; ++i) {
        const int s = step + i / point_vectors;
        const int v = i % point_vectors;
        add_group(&sums[v], x[v], sources + s, densities + s, 0, 0, k);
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
