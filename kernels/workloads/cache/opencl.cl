// problem.h describes the work. A reader is a work-group of GROUP items; on a CPU that is one.
// If SHARED_VECTORS is not 0, it reads a copy in its local memory. QUALIFIER may be volatile, which
// takes a GPU's loads past its first cache.

kernel void spread(global uint* words, global const uint* values, uint count, uint stride) {
  words[get_global_id(0) * stride] = values[get_global_id(0) % count];
}

#if SHARED_VECTORS
#define SPACE local
#define REACH(name, buffer)                                                    \
  local uint4 name[SHARED_VECTORS];                                            \
  for (uint i = get_local_id(0); i < SHARED_VECTORS; i += get_local_size(0)) { \
    name[i] = buffer[i];                                                       \
  }                                                                            \
  barrier(CLK_LOCAL_MEM_FENCE)
#else
#define SPACE global
#define REACH(name, buffer) global const uint4* name = buffer
#endif

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void read_windows(
    global const uint4* buffer, uint size, uint window, uint spacing, uint count,
    global uint* checksums) {
  REACH(vectors, buffer);
  const uint first = min((uint)get_group_id(0) * spacing, size - window);
#if GROUP == 1
  // Volatile, or the compiler could read one pass and multiply.
  volatile SPACE const uint16* lines = (SPACE const uint16*)(vectors + first);
  uint16 sums[4] = {0, 0, 0, 0};
  for (uint left = count; left > 0; left -= window) {
    for (size_t line = 0; line < window / 4; line += 4) {
#pragma unroll
      for (uint i = 0; i < 4; ++i) {
        sums[i] += lines[line + i];
      }
    }
  }
  const uint16 all = sums[0] + sums[1] + sums[2] + sums[3];
  const uint4 sum = all.lo.lo + all.lo.hi + all.hi.lo + all.hi.hi;
  const uint checksum = sum.x + sum.y + sum.z + sum.w;
#else
  const uint stride = GROUP % window;
  uint place = get_local_id(0) % window;
  uint checksum = 0;
  for (uint left = count; left > 0; left -= GROUP * ABREAST) {
    uint4 loaded[ABREAST];
#pragma unroll
    for (uint i = 0; i < ABREAST; ++i) {
      loaded[i] = ((QUALIFIER SPACE const uint4*)vectors)[first + place];
      place = min(place + stride, place + stride - window);  // unsigned, so this wraps round
    }
#pragma unroll
    for (uint i = 0; i < ABREAST; ++i) {
      checksum += loaded[i].x + loaded[i].y + loaded[i].z + loaded[i].w;
    }
  }
#endif
  checksums[get_global_id(0)] = checksum;
}

kernel void follow_links(uint place, uint loads, uint checksum, global const uint4* buffer,
                         global uint* checksums) {
  REACH(vectors, buffer);
  if (get_local_id(0) == 0) {
    for (uint left = loads; left > 0; left -= CHASE_STEP) {
#pragma unroll
      for (uint i = 0; i < CHASE_STEP; ++i) {
        place = ((SPACE const uint*)vectors)[place];
        checksum += place;
      }
    }
    *checksums = checksum;
  }
}
