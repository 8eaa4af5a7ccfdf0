// The pairs of triangles that touch, which the regular rule leaves out and a singular one adds.

// This is C as well.
// NOLINTBEGIN(modernize-*, performance-enum-size)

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
