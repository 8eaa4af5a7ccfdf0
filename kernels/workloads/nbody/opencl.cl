// The host defines REAL, IS_FP64, IS_CPU, GROUP (work-items in a group) and LANES (bodies that a
// work-item holds in every kernel but `classic`).
// A position's w is the mass. Padding has none, and lies far away.

#if IS_FP64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#define PASTE(name, width) name##width
#define WIDE(name, width) PASTE(name, width)

typedef REAL real;
typedef WIDE(REAL, 3) real3;
typedef WIDE(REAL, 4) real4;
typedef WIDE(REAL, LANES) lanes;

// A work-item a body, with the sources passing through local memory a tile at a time.
kernel void classic_accelerations(global const real4* position, uint padded_count,
                                  real softening_squared, global real4* acceleration) {
  local real4 tile[GROUP];
  const uint i = get_global_id(0);
  const real3 own = position[i].xyz;
  real3 sum = 0;
  for (uint first = 0; first < padded_count; first += GROUP) {
    tile[get_local_id(0)] = position[first + get_local_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint k = 0; k < GROUP; ++k) {
      const real3 r = tile[k].xyz - own;
      // A body's offset from itself is zero, so any finite distance gives it no pull.
      const real inverse =
          rsqrt(r.x * r.x + r.y * r.y + r.z * r.z + (first + k == i ? 1 : softening_squared));
      sum += tile[k].w * inverse * inverse * inverse * r;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  acceleration[i] = (real4)(sum, 0);
}

// The vector kernels: a work-item holds LANES bodies, and each source is read once for all of them.
// On a CPU these are the lanes of a register. Arithmetic bounds them.

typedef struct {
  lanes x, y, z;
} lanes3;

lanes inverse_root(lanes r2) {
#if IS_CPU
  // Drivers for CPUs divide by a full square root. Halving the exponent as an integer is within
  // 3.5%, and each step below at least squares that error, at a fraction of the cost.
#if IS_FP64
  lanes y = WIDE(as_double, LANES)(0x5fe6eb50c7b537a9L - (WIDE(as_long, LANES)(r2) >> 1));
  y *= 1.5 - 0.5 * r2 * y * y;
#else
  lanes y = WIDE(as_float, LANES)(0x5f375a86 - (WIDE(as_int, LANES)(r2) >> 1));
#endif
#pragma unroll
  for (int step = 0; step < 2; ++step) {
    const lanes e = 1 - r2 * y * y;
    y += y * e * ((real)0.5f + (real)0.375f * e);
  }
  return y;
#else
  return rsqrt(r2);
#endif
}

// A group's bodies are consecutive, and dealt to its work-items in turn so that loads coalesce.
uint body_in_lane(uint lane) { return (get_group_id(0) * LANES + lane) * GROUP + get_local_id(0); }

lanes3 load_own_bodies(global const real4* position) {
  real x[LANES], y[LANES], z[LANES];
#pragma unroll
  for (uint lane = 0; lane < LANES; ++lane) {
    const real4 body = position[body_in_lane(lane)];
    x[lane] = body.x;
    y[lane] = body.y;
    z[lane] = body.z;
  }
  const lanes3 own = {WIDE(vload, LANES)(0, x), WIDE(vload, LANES)(0, y), WIDE(vload, LANES)(0, z)};
  return own;
}

// 1 in the lane that holds body j, if one does, and 0 in the others.
lanes lane_holding(uint j) {
  real found[LANES];
#pragma unroll
  for (uint lane = 0; lane < LANES; ++lane) {
    found[lane] = body_in_lane(lane) == j;
  }
  return WIDE(vload, LANES)(0, found);
}

#if IS_CPU
void add_pull(real4 source, lanes softening_squared, const lanes3* own, lanes3* sum) {
  const lanes x = source.x - own->x, y = source.y - own->y, z = source.z - own->z;
  const lanes inverse = inverse_root(softening_squared + x * x + y * y + z * z);
  const lanes strength = (source.w * inverse) * (inverse * inverse);
  sum->x += strength * x;
  sum->y += strength * y;
  sum->z += strength * z;
}

// In groups of one work-item. opencl_pairs.cl has the GPUs' kernel of this name.
kernel void tuned_accelerations(global const real4* restrict position, uint padded_count,
                                real softening_squared, global real4* restrict acceleration) {
  const lanes3 own = load_own_bodies(position);
  lanes3 sum = {(lanes)0, (lanes)0, (lanes)0};
  for (uint first = 0; first < padded_count; first += LANES) {
    global const real4* tile = position + first;
    if (first / LANES == get_group_id(0)) {
      for (uint k = 0; k < LANES; ++k) {
        add_pull(tile[k], softening_squared + lane_holding(first + k), &own, &sum);
      }
    } else {
#pragma unroll
      for (uint k = 0; k < LANES; ++k) {
        add_pull(tile[k], (lanes)softening_squared, &own, &sum);
      }
    }
  }

  real x[LANES], y[LANES], z[LANES];
  WIDE(vstore, LANES)(sum.x, 0, x);
  WIDE(vstore, LANES)(sum.y, 0, y);
  WIDE(vstore, LANES)(sum.z, 0, z);
#pragma unroll
  for (uint lane = 0; lane < LANES; ++lane) {
    acceleration[body_in_lane(lane)] = (real4)(x[lane], y[lane], z[lane], 0);
  }
}
#endif

// Not timed. Summing each group's sources apart keeps long fp32 sums accurate.
kernel void potentials(global const real4* position, uint padded_count, real softening_squared,
                       global real* potential) {
  const lanes3 own = load_own_bodies(position);
  lanes total = 0;
  for (uint group = 0; group < padded_count / (GROUP * LANES); ++group) {
    lanes sum = 0;
    for (uint j = group * GROUP * LANES; j < (group + 1) * GROUP * LANES; ++j) {
      const real4 source = position[j];
      const lanes self = group == get_group_id(0) ? lane_holding(j) : (lanes)0;
      const lanes x = source.x - own.x, y = source.y - own.y, z = source.z - own.z;
      sum += (1 - self) * source.w * inverse_root(softening_squared + self + x * x + y * y + z * z);
    }
    total -= sum;
  }
  real values[LANES];
  WIDE(vstore, LANES)(total, 0, values);
#pragma unroll
  for (uint lane = 0; lane < LANES; ++lane) {
    potential[body_in_lane(lane)] = values[lane];
  }
}

// Clears the coming accelerations, since a GPU's `tuned` adds to them.
kernel void advance(global real4* position, global real4* velocity, global real4* acceleration,
                    global real4* coming_position, global real4* coming_acceleration, uint count,
                    real kick, real dt) {
  const uint i = get_global_id(0);
  if (i >= count) {
    return;
  }
  const real4 a = coming_acceleration[i];
  coming_acceleration[i] = 0;
  const real4 x = coming_position[i];
  const real4 v = velocity[i] + kick * (acceleration[i] + a);
  position[i] = x;
  velocity[i] = v;
  acceleration[i] = a;
  coming_position[i] = x + dt * (v + dt / 2 * a);
}
