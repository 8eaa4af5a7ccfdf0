// BiCGStab's passes, as recurrence.h gives them. The host defines GROUP and
// IS_PRECONDITIONED. Each group leaves its sums, which a second, single group adds up in a fixed
// order and turns into the next coefficients.

enum { DIRECTION, PROJECT, HALF_STEP, STABILISE, UPDATE };

typedef struct {
  Scalar rho, alpha, omega, beta, residual_squared, half_residual_squared, solution_squared;
} Coefficients;

// A CPU's work-item takes a stretch of the vectors; a GPU's work-items take turns.
#if IS_CPU
#define STRETCH ((length + (int)get_global_size(0) - 1) / (int)get_global_size(0))
#define FOR_EACH(i) \
  for (int i = get_global_id(0) * STRETCH, end = min(length, i + STRETCH); i < end; ++i)
#else
#define FOR_EACH(i) for (int i = get_global_id(0); i < length; i += get_global_size(0))
#endif

void store(Scalar value, global Scalar* plain, global Scalar* preconditioned,
           global const Scalar* diagonal, int i) {
  plain[i] = value;
  if (IS_PRECONDITIONED) {
    preconditioned[i] = times(diagonal[i], value);
  }
}

Scalar inner(Scalar a, Scalar b) { return times(conjugate(a), b); }

// One kernel serves all the passes, since PoCL takes a second to compile each.
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void apply_pass(
    int pass, int length, global Scalar* group_sums, global const Coefficients* coefficients,
    global Scalar* x, global const Scalar* v, global const Scalar* b, global Scalar* r,
    global Scalar* p, global const Scalar* t, global const Scalar* diagonal, global Scalar* p_hat,
    global Scalar* r_hat) {
  local Scalar scratch[GROUP];
  const Coefficients c = *coefficients;
  Scalar sums[3] = {(Scalar)0, (Scalar)0, (Scalar)0};
  if (pass == DIRECTION) {
    FOR_EACH(i) { store(r[i] + times(c.beta, p[i] - times(c.omega, v[i])), p, p_hat, diagonal, i); }
    return;
  }
  if (pass == HALF_STEP) {
    FOR_EACH(i) { store(r[i] - times(c.alpha, v[i]), r, r_hat, diagonal, i); }
    return;
  }
  if (pass == PROJECT) {
    FOR_EACH(i) { sums[0] += inner(b[i], v[i]); }
  } else if (pass == STABILISE) {
    FOR_EACH(i) {
      sums[0] += inner(t[i], r[i]);
      sums[1] += inner(t[i], t[i]);
      sums[2] += inner(r[i], r[i]);
    }
  } else {
    FOR_EACH(i) {
      const Scalar next_x = x[i] + times(c.alpha, p_hat[i]) + times(c.omega, r_hat[i]);
      const Scalar next_r = r[i] - times(c.omega, t[i]);
      sums[0] += inner(b[i], next_r);
      sums[1] += inner(next_r, next_r);
      sums[2] += inner(next_x, next_x);
      x[i] = next_x;
      r[i] = next_r;
    }
  }
#pragma unroll
  for (int k = 0; k < 3; ++k) {
    const Scalar sum = sum_neighbours(scratch, sums[k], GROUP);
    if (get_local_id(0) == 0) {
      group_sums[3 * get_group_id(0) + k] = sum;
    }
  }
}

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void conclude_pass(
    int pass, int groups, global const Scalar* group_sums, global Coefficients* c) {
  local Scalar scratch[GROUP];
  Scalar sums[3] = {(Scalar)0, (Scalar)0, (Scalar)0};
  for (int group = get_local_id(0); group < groups; group += GROUP) {
    for (int k = 0; k < 3; ++k) {
      sums[k] += group_sums[3 * group + k];
    }
  }
#pragma unroll
  for (int k = 0; k < 3; ++k) {
    sums[k] = sum_neighbours(scratch, sums[k], GROUP);
  }
  if (get_local_id(0) != 0) {
    return;
  }
  if (pass == PROJECT) {
    c->alpha = over(c->rho, sums[0]);
  } else if (pass == STABILISE) {
    c->omega = is_zero(sums[1]) ? sums[1] : over(sums[0], sums[1]);
    c->half_residual_squared = sums[2];
  } else {
    c->beta = times(over(sums[0], c->rho), over(c->alpha, c->omega));
    c->rho = sums[0];
    c->residual_squared = sums[1];
    c->solution_squared = sums[2];
  }
}
