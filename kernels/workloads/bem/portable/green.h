// The Green's function, for every operator and back end.
//
// C++ and CUDA include this file, matrix.h and potential.h inside a class template; OpenCL joins
// them into one program. Ahead of them, a back end defines:
//
//   real, lanes, lane_count     a number, and a vector of them with + - *
//   oscillates, parts           Helmholtz or Maxwell, whose results have two parts, or Laplace
//   uses_gradient, uses_rwg     double layer or magnetic field; Maxwell
//   is_gpu                      whose threads share rows and points, and so add atomically
//   splat, load_lanes, store_lanes, zero_if_equal, zero_unless_less
//   rough_inverse_root          an estimate, which root_terms terms of a series make exact
//   add_atomically, add_two_atomically
//   BEM_FAST_SINE, BEM_FAST_COSINE   where the hardware has them for fp32
//   BEM_HAS_WARPS               where 32 threads of one lane each can exchange values, with
//                               lane_in_warp, warp_vote, int_ and real_from_above, leading_zeros
//   BEM_INLINE, BEM_SHARED      what begins a function; a CPU keeps one copy of a shared one
//   BEM_UNROLL, BEM_UNROLL_ON_GPU, BEM_UNROLL_4_ON_GPU

// This is C as well.
// NOLINTBEGIN(modernize-*)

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

// With e = 1 - r2 y^2, the root is y (1 + e/2 + 3e^2/8 + 5e^3/16 + ...).
BEM_INLINE lanes refine_inverse_root(lanes r2, lanes y, int terms) {
  if (terms == 0) {
    return y;
  }
  const lanes e = splat(1) - r2 * y * y;
  if (terms == 1) {
    return y * splat(0.5) * e + y;
  }
  const lanes tail = terms == 2 ? splat(0.375) : horner(splat(0.3125), e, 0.375);
  return y * e * horner(tail, e, 0.5) + y;
}

// Of e^n in (1 - e)^(-1/2), or in its cube for the gradient.
BEM_INLINE real binomial(int n) {
  const real first = uses_gradient ? 1.5 : 0.5;
  const real second = first * (first + 1) / 2;
  const real coefficients[4] = {1, first, second, second * (first + 2) / 3};
  return coefficients[n];
}

// What `green` leaves out besides 1/(4 pi), for its callers to apply once to a whole sum.
BEM_INLINE real deferred_factor() { return oscillates ? 1 : binomial(root_terms); }

// 1/r, or 1/r^3 for the gradient, over deferred_factor. Refining is half of Laplace's work, and
// a series whose last coefficient is 1 is shorter.
BEM_INLINE lanes laplace_power(lanes r2) {
  const lanes y = rough_inverse_root(r2);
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

// sqrt(2) sin(pi f) / f and sqrt(2) cos(pi f) for |f| <= 1/2, in z = f^2. They interpolate at
// Chebyshev nodes, within 7e-8 in fp32 and 3e-13 in fp64.
BEM_INLINE lanes sine_series(lanes z) {
  if (sizeof(real) == 4) {
    const lanes high = horner(splat((real)0.109822044), z, (real)-0.846110414);
    const lanes middle = horner(horner(high, z, (real)3.60635403), z, (real)-7.30824568);
    return horner(middle, z, (real)4.44288292);
  }
  lanes sum = horner(splat((real)0.0006328493755310962), z, (real)-0.010414276412055742);
  sum = horner(horner(sum, z, (real)0.11617028270158432), z, (real)-0.8474878899197431);
  sum = horner(horner(sum, z, (real)3.6064765658554268), z, (real)-7.308249499907742);
  return horner(sum, z, (real)4.442882938158142);
}

BEM_INLINE lanes cosine_series(lanes z) {
  if (sizeof(real) == 4) {
    const lanes high = horner(splat((real)0.310677863), z, (real)-1.88355282);
    const lanes middle = horner(horner(high, z, (real)5.73945958), z, (real)-6.97885091);
    return horner(middle, z, (real)1.41421350);
  }
  lanes sum = horner(splat((real)-0.00014201032558623875), z, (real)0.0027264199750186334);
  sum = horner(horner(sum, z, (real)-0.03649594751816322), z, (real)0.33280770963373674);
  sum = horner(horner(sum, z, (real)-1.888346713266065), z, (real)5.739885734828689);
  return horner(horner(sum, z, (real)-6.978864199637474), z, (real)1.4142135623730923);
}

// e^(ikr). The series are of half the angle, so that doubling it needs no quadrants.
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
  const Complex doubled = {{splat(1) - sine * sine, sine * cosine_series(z)}};
  return doubled;
}

// At the offset d = x - y. Of Laplace's value and slope, only the one that the operator uses is
// meaningful. The compiler drops what is not used.
BEM_INLINE Green green(Triple d, real k) {
  // Touching triangles pass through the regular rule too, and must come out finite to be masked.
  // The surface is scaled to about 1, so no real distance is changed.
  const lanes least = splat(sizeof(real) == 4 ? (real)1e-22 : (real)1e-36);
  const lanes r2 = d.at[0] * d.at[0] + (d.at[1] * d.at[1] + (d.at[2] * d.at[2] + least));
  if (!oscillates) {
    const lanes power = laplace_power(r2);
    const Green laplace = {{{power, splat(0)}}, {{power, splat(0)}}};
    return laplace;
  }
  const lanes inverse = refine_inverse_root(r2, rough_inverse_root(r2), root_terms);
  const lanes r = r2 * inverse;
  const Complex phase = wave(r, k);
  const lanes re = phase.part[0] * inverse;
  const lanes im = phase.part[1] * inverse;
  const lanes kr = splat(k) * r;
  const lanes inverse2 = inverse * inverse;
  const Green helmholtz = {{{re, im}}, {{(re + kr * im) * inverse2, (im - kr * re) * inverse2}}};
  return helmholtz;
}

// NOLINTEND(modernize-*)
