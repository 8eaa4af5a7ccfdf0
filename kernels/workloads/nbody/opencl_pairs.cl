// `tuned` on a GPU: each pair once, dealt out as in cuda_pairs.cuh. It follows opencl.cl. A group
// holds a tile of bodies i in registers, LANES to a work-item, and works through chunks of bodies
// j, one to a work-item. In each of a chunk's rounds every work-item meets a different j, and adds
// to that body's sum in local memory.
//
// A pair takes 17 instructions and a round 4 more, which bounds it. Sums meet in global memory
// through atomics, so their order, and with it the last bit, varies from run to run.

#ifdef __NV_CL_C_VERSION
void add_atomically(global real* total, real value) {
#if IS_FP64
  asm volatile("red.global.add.f64 [%0], %1;" ::"l"(total), "d"(value));
#else
  asm volatile("red.global.add.f32 [%0], %1;" ::"l"(total), "f"(value));
#endif
}
#else
#if IS_FP64
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
real exchange(global real* slot, real value) {
  return as_double(atom_xchg((volatile global ulong*)slot, as_ulong(value)));
}
#else
real exchange(global real* slot, real value) { return atomic_xchg(slot, value); }
#endif

// OpenCL 1.2 has no atomic sum of reals. Take the total out, put the sum back, and carry on with
// whatever another left there meanwhile: rivals then merge, where compare-and-swap would retry.
void add_atomically(global real* total, real value) {
  while (value != 0) {
    value = exchange(total, exchange(total, 0) + value);
  }
}
#endif

void add_to_acceleration(global real4* acceleration, real3 value) {
  global real* components = (global real*)acceleration;
  add_atomically(components, value.x);
  add_atomically(components + 1, value.y);
  add_atomically(components + 2, value.z);
}

real inverse_cube(real r2) {
#if defined(__NV_CL_C_VERSION) && IS_FP64
  // The estimate has 20 bits or more, so two terms of the series for (1 - e)^-1.5 give all 53.
  real y;
  asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(y) : "d"(r2));
  const real y2 = y * y, y3 = y2 * y, e = fma(-r2, y2, 1.0);
  return fma(y3 * e, fma(e, 1.875, 1.5), y3);
#else
#if defined(__NV_CL_C_VERSION)
  // native_rsqrt spends three more instructions on subnormal arguments, whose cubes overflow
  // anyway.
  real y;
  asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(y) : "f"(r2));
#elif IS_FP64
  const real y = rsqrt(r2);
#else
  const real y = native_rsqrt(r2);
#endif
  return y * y * y;
#endif
}

typedef struct {
  real4 own[LANES];
  real3 sum[LANES];
} held_tile;

// Adds the pull of `other` on body k of the tile, and returns `recoil` less the pull back.
real3 meet(held_tile* bodies, uint k, real4 other, real softening_squared, real3 recoil) {
  const real3 r = other.xyz - bodies->own[k].xyz;
  const real cube = inverse_cube(softening_squared + r.x * r.x + r.y * r.y + r.z * r.z);
  bodies->sum[k] += cube * other.w * r;
  return recoil - cube * bodies->own[k].w * r;
}

// A chunk within the tile meets itself both ways round, so its recoil is not wanted. A body's
// offset from itself is zero, so any finite distance gives it no pull.
void meet_within(held_tile* bodies, local const real4* partners, real softening_squared,
                 uint self) {
#pragma unroll 2
  for (uint round = 0; round < GROUP; ++round) {
#pragma unroll
    for (uint k = 0; k < LANES; ++k) {
      meet(bodies, k, partners[round], round == 0 && k == self ? 1 : softening_squared, (real3)0);
    }
  }
}

void meet_beyond(held_tile* bodies, local const real4* partners, real softening_squared,
                 local real4* recoils) {
#pragma unroll 2
  for (uint round = 0; round < GROUP; ++round) {
    const real4 other = partners[round];
    real4 recoil = recoils[round];
#pragma unroll
    for (uint k = 0; k < LANES; ++k) {
      recoil.xyz = meet(bodies, k, other, softening_squared, recoil.xyz);
    }
    recoils[round] = recoil;
    barrier(CLK_LOCAL_MEM_FENCE);
  }
}

// Tile t meets the chunks from its own first one to the end. Counting from the last tile, the
// shortest row, the first k rows hold LANES k (k + 1) / 2 chunks.
ulong chunks_in_last_rows(ulong rows) { return LANES * (rows * (rows + 1) / 2); }

uint whole_rows_before(ulong chunk) {
  uint rows = (uint)sqrt(2.0f * chunk / LANES) + 2;
  while (chunks_in_last_rows(rows) > chunk) {
    --rows;
  }
  return rows;
}

// Adds to `acceleration`. The chunks of the triangle j > i are dealt evenly to the groups.
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void tuned_accelerations(
    global const real4* restrict position, uint padded_count, real softening_squared,
    global real4* restrict acceleration) {
  // Each chunk is stored twice, so that a work-item's partners lie in a row.
  local real4 partners[2 * GROUP], recoils[2 * GROUP];
  const uint item = get_local_id(0);
  const uint tiles = padded_count / (LANES * GROUP);
  const ulong chunks = chunks_in_last_rows(tiles);
  const ulong begin = chunks * get_group_id(0) / get_num_groups(0);
  ulong remaining = chunks * (get_group_id(0) + 1) / get_num_groups(0) - begin;
  uint row = whole_rows_before(begin);
  uint chunk = begin - chunks_in_last_rows(row);

  for (; remaining > 0; ++row, chunk = 0) {
    const uint first = (tiles - 1 - row) * LANES * GROUP + item;
    const uint end = min((ulong)LANES * (row + 1), chunk + remaining);
    remaining -= end - chunk;

    held_tile bodies;
#pragma unroll
    for (uint k = 0; k < LANES; ++k) {
      bodies.own[k] = position[first + k * GROUP];
      bodies.sum[k] = 0;
    }
    for (; chunk < end; ++chunk) {
      const uint j = first + chunk * GROUP;
      const real4 fetched = position[j];
      barrier(CLK_LOCAL_MEM_FENCE);
      partners[item] = partners[item + GROUP] = fetched;
      recoils[item] = recoils[item + GROUP] = 0;
      barrier(CLK_LOCAL_MEM_FENCE);
      if (chunk < LANES) {
        meet_within(&bodies, partners + item, softening_squared, chunk);
      } else {
        meet_beyond(&bodies, partners + item, softening_squared, recoils + item);
        add_to_acceleration(acceleration + j, recoils[item].xyz + recoils[item + GROUP].xyz);
      }
    }
#pragma unroll
    for (uint k = 0; k < LANES; ++k) {
      add_to_acceleration(acceleration + first + k * GROUP, bodies.sum[k]);
    }
  }
}
