// The Green's function, for every operator and back end.
//
// C++ and CUDA include this folder's files, all but layout.h, inside a class template; OpenCL joins
// them into one program. Ahead of them, a back end defines:
//
//   real, lanes, lane_count     a number, and a vector of them with + - *
//   oscillates, parts           Helmholtz or Maxwell, whose results have two parts, or Laplace
//   uses_gradient, uses_rwg     double layer or magnetic field; Maxwell
//   is_gpu                      whose threads share rows and points, and so add atomically
//   splat, load_lanes, store_lanes, zero_if_equal, zero_unless_less
//   rough_inverse_root          an estimate, which root_terms terms of a series make exact
//   narrows_roots               whether fp64's estimates come from fp32 instead, a batch at a time
//   BEM_HAS_NARROW              where they can, with store_, load_ and estimate_narrow
//   add_atomically, add_two_atomically
//   BEM_FAST_SINE, BEM_FAST_COSINE   where the hardware has them for fp32
//   BEM_HAS_WARPS               where 32 threads of one lane each can exchange values, with
//                               lane_in_warp, warp_vote, int_ and real_from_above, leading_zeros
//   BEM_INLINE, BEM_SHARED      what begins a function; a CPU keeps one copy of a shared one
//   BEM_UNROLL, BEM_UNROLL_ON_GPU

// This is C as well.
// NOLINTBEGIN(modernize-*, performance-enum-size)

typedef struct __attribute__((aligned(16))) {
  real at[4];
} Quad;

typedef struct {
  lanes at[3];
} Triple;

// The imaginary part is there, and used, only if the operator oscillates.
typedef struct {
  lanes part[2];
} Complex;

// From an offset to its Green's function can be a longer chain of operations than a core overlaps
// with the next ones. A CPU then takes a batch through several short loops.
enum { in_stages = !is_gpu && (oscillates || narrows_roots) };

// The first half of a Green's function's work.
typedef struct {
  // For Laplace, laplace_power.
  lanes inverse;
  lanes length;
} Distance;

// Filled by begin_distance, completed by finish_distances, and read by distance_at.
typedef struct {
  // With narrow roots, first the squares of the lengths.
  lanes inverses[batch_length];
  lanes lengths[batch_length];
#ifdef BEM_HAS_NARROW
  float estimates[batch_length * lane_count];
#endif
} Batch;

// Without its factor of 1/(4 pi). The gradient with respect to y is slope times (x - y).
typedef struct {
  Complex value;
  Complex slope;
} Green;

BEM_INLINE bool is_double_layer() { return uses_gradient && !uses_rwg; }

BEM_INLINE Triple splat3(Quad q) {
  const Triple t = {{splat(q.at[0]), splat(q.at[1]), splat(q.at[2])}};
  return t;
}

BEM_INLINE Triple load3(BEM_GLOBAL const real* first, size_t stride) {
  const Triple t = {
      {load_lanes(first), load_lanes(first + stride), load_lanes(first + 2 * stride)}};
  return t;
}

BEM_INLINE Triple minus3(Triple a, Triple b) {
  const Triple t = {{a.at[0] - b.at[0], a.at[1] - b.at[1], a.at[2] - b.at[2]}};
  return t;
}

BEM_INLINE lanes dot3(Triple a, Triple b) {
  return a.at[0] * b.at[0] + a.at[1] * b.at[1] + a.at[2] * b.at[2];
}

BEM_INLINE lanes cross_along(int axis, Triple a, Triple b) {
  return a.at[(axis + 1) % 3] * b.at[(axis + 2) % 3] - a.at[(axis + 2) % 3] * b.at[(axis + 1) % 3];
}

BEM_INLINE lanes horner(lanes sum, lanes z, real coefficient) {
  return sum * z + splat(coefficient);
}

// Of e^n in (1 - e)^(-1/2), or in its cube for the gradient.
BEM_INLINE real binomial(int n) {
  const real first = uses_gradient ? 1.5 : 0.5;
  const real second = first * (first + 1) / 2;
  const real coefficients[4] = {1, first, second, second * (first + 2) / 3};
  return coefficients[n];
}

// What `green` leaves out besides 1/(4 pi), for its callers to apply once to a whole sum.
BEM_INLINE real deferred_factor() {
  if (!oscillates) {
    return binomial(root_terms);
  }
  return sizeof(real) == 4 ? 1 : (real)2.0166932573109536e-08;
}

// 1/r, or 1/r^3 for the gradient, over deferred_factor. Refining is half of Laplace's work, and
// a series whose last coefficient is 1 is shorter.
BEM_INLINE lanes laplace_power(lanes r2, lanes y) {
  const lanes left = uses_gradient ? r2 : r2 * y;
  const lanes right = uses_gradient ? y * y : y;
  const lanes power = uses_gradient ? right * y : y;
  const real last = deferred_factor();
  if (root_terms == 0) {
    return power;
  }
  if (root_terms == 1) {
    return power * (splat(1 + 1 / last) - left * right);
  }
  if (root_terms == 2) {
    const real shift = binomial(1) / (2 * last);
    const lanes shifted = splat(1 + shift) - left * right;
    return power * horner(shifted, shifted, 1 / last - shift * shift);
  }
  const lanes e = splat(1) - left * right;
  return power * horner(horner(e + splat(binomial(2) / last), e, binomial(1) / last), e, 1 / last);
}

// With e = 1 - r2 y^2, the inverse root is y (1 + e/2 + 3e^2/8 + 5e^3/16 + ...).
BEM_INLINE Distance refine_distance(lanes r2, lanes y) {
  const lanes r = r2 * y;
  if (!oscillates || root_terms == 0) {
    const Distance done = {oscillates ? y : laplace_power(r2, y), r};
    return done;
  }
  const lanes e = splat(1) - r * y;
  const lanes tail = root_terms == 2 ? splat(0.375) : horner(splat(0.3125), e, 0.375);
  const lanes rest = e * (root_terms == 1 ? splat(0.5) : horner(tail, e, 0.5));
  const Distance refined = {y * rest + y, r * rest + r};
  return refined;
}

// Of the offset d = x - y.
BEM_INLINE lanes squared_length(Triple d) {
  // Touching triangles pass through the regular rule too, and must come out finite to be masked.
  // The surface is scaled to about 1, so no real distance is changed.
  const lanes least = splat(sizeof(real) == 4 ? (real)1e-22 : (real)1e-36);
  return d.at[0] * d.at[0] + (d.at[1] * d.at[1] + (d.at[2] * d.at[2] + least));
}

BEM_INLINE Distance distance_of(Triple d) {
  const lanes r2 = squared_length(d);
  return refine_distance(r2, rough_inverse_root(r2));
}

BEM_INLINE void keep_distance(Batch* batch, int i, Distance distance) {
  batch->inverses[i] = distance.inverse;
  if (oscillates) {
    batch->lengths[i] = distance.length;
  }
}

BEM_INLINE void begin_distance(Batch* batch, int i, Triple d) {
#ifdef BEM_HAS_NARROW
  if (narrows_roots) {
    const lanes r2 = squared_length(d);
    batch->inverses[i] = r2;
    store_narrow(r2, batch->estimates + i * lane_count);
    return;
  }
#endif
  keep_distance(batch, i, distance_of(d));
}

#ifdef BEM_HAS_NARROW
BEM_INLINE Distance widen_distance(const Batch* batch, int i) {
  return refine_distance(batch->inverses[i], load_narrow(batch->estimates + i * lane_count));
}
#endif

// Of a multiple of four.
BEM_INLINE void finish_distances(Batch* batch, int count) {
#ifdef BEM_HAS_NARROW
  if (narrows_roots) {
    estimate_narrow(batch->estimates, count);
  }
  if (narrows_roots && oscillates) {
    for (int first = 0; first < count; first += 4) {
      BEM_UNROLL for (int j = 0; j < 4; ++j) {
        keep_distance(batch, first + j, widen_distance(batch, first + j));
      }
    }
  }
#endif
}

BEM_INLINE Distance distance_at(const Batch* batch, int i) {
#ifdef BEM_HAS_NARROW
  if (narrows_roots && !oscillates) {
    return widen_distance(batch, i);
  }
#endif
  const Distance kept = {batch->inverses[i], oscillates ? batch->lengths[i] : splat(0)};
  return kept;
}

BEM_INLINE lanes knuth(lanes sum, lanes z2, real shift, real remainder) {
  return horner(sum, z2 + splat(shift), remainder);
}

// sin(pi f) / f and cos(pi f) for |f| <= 1/2, in z = f^2, times sqrt(2 / deferred_factor). They
// interpolate at Chebyshev nodes, within 7e-8 in fp32 and 3e-13 in fp64. Knuth's form of the long
// ones (TAOCP 4.6.4) turns nearly half of their multiplications into additions.
BEM_INLINE lanes sine_series(lanes z) {
  if (sizeof(real) == 4) {
    const lanes high = horner(splat((real)0.109822044), z, (real)-0.846110414);
    const lanes middle = horner(horner(high, z, (real)3.60635403), z, (real)-7.30824568);
    return horner(middle, z, (real)4.44288292);
  }
  const lanes z2 = z * z;
  lanes sum = horner(splat((real)73.33464217523714), z, (real)-455.39347663721054);
  sum = splat((real)-4.456361697071) * z2 + sum;
  sum = knuth(sum, z2, (real)71.57276142060427, (real)14790.176981841985);
  return knuth(sum, z2, (real)9.804749256822815, (real)143274.11916655293);
}

BEM_INLINE lanes cosine_series(lanes z) {
  if (sizeof(real) == 4) {
    const lanes high = horner(splat((real)0.310677863), z, (real)-1.88355282);
    const lanes middle = horner(horner(high, z, (real)5.73945958), z, (real)-6.97885091);
    return horner(middle, z, (real)1.41421350);
  }
  const lanes z2 = z * z;
  lanes sum = z + splat((real)-19.198744624826297);
  sum = knuth(sum, z2, (real)187.45950300763818, (real)2590.436048153034);
  sum = knuth(sum, z2, (real)65.53532241259983, (real)34744.37445232694);
  return knuth(sum, z2, (real)4.000202001203197, (real)115453.18905623845);
}

// e^(ikr) over deferred_factor. Doubling half the angle needs no quadrants.
BEM_INLINE Complex wave(lanes r, real k) {
#ifdef BEM_FAST_SINE
  if (sizeof(real) == 4) {
    const Complex fast = {{BEM_FAST_COSINE(splat(k) * r), BEM_FAST_SINE(splat(k) * r)}};
    return fast;
  }
#endif
  // Adding this leaves no digits for a fraction.
  const lanes rounder = splat(sizeof(real) == 4 ? (real)0x1.8p23 : (real)0x1.8p52);
  const lanes turns = r * splat(k * (real)0.15915494309189535);
  const lanes fraction = turns - ((turns + rounder) - rounder);
  const lanes z = fraction * fraction;
  const lanes sine = fraction * sine_series(z);
  const Complex doubled = {{splat(1 / deferred_factor()) - sine * sine, sine * cosine_series(z)}};
  return doubled;
}

// Times `weight`. Of Laplace's value and slope, only the one that the operator uses is meaningful.
// The compiler drops what is not used.
BEM_INLINE Green green(Distance r, lanes weight, real k) {
  const lanes size = weight * r.inverse;
  if (!oscillates) {
    const Green laplace = {{{size, splat(0)}}, {{size, splat(0)}}};
    return laplace;
  }
  const Complex phase = wave(r.length, k);
  // The electric potential needs the value as well, so its slope starts from that.
  const bool is_electric = uses_rwg && !uses_gradient;
  const lanes re = is_electric ? r.inverse * phase.part[0] : phase.part[0];
  const lanes im = is_electric ? r.inverse * phase.part[1] : phase.part[1];
  const lanes kr = splat(k) * r.length;
  const lanes steepness = (is_electric ? weight : size) * (r.inverse * r.inverse);
  const Green helmholtz = {{{size * phase.part[0], size * phase.part[1]}},
                           {{steepness * (re + kr * im), steepness * (im - kr * re)}}};
  return helmholtz;
}

// NOLINTEND(modernize-*, performance-enum-size)
