// problem.h says what is worked out. A work-item takes tiles of four rows by sixteen columns, and a
// group takes all 128 of them. B comes with its rows side by side, as the vectors need them.

#ifdef IS_FP64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#ifdef IS_FP16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif
#ifndef TAP
#define TAP(repetition, word)
#endif

#define JOIN(a, b) a##b
#define SIXTEEN(type) JOIN(type, 16)
typedef SIXTEEN(NUMBER) Sums;

#define DEPTH (128 / sizeof(NUMBER))

ulong16 squares_of(Sums sums, uint repetition) {
#if defined(IS_FP64)
  ulong16 low = as_ulong16(sums) & 0xffffffffUL;
  const ulong16 high = as_ulong16(sums) >> 32;
#elif defined(IS_FP16)
  ulong16 low = convert_ulong16(as_uint16(convert_float16(sums)));
  const ulong16 high = 0;
#else
  ulong16 low = convert_ulong16(as_uint16(sums));
  const ulong16 high = 0;
#endif
  TAP(repetition, low.s0);
  return low * low + high * high;
}

// `zero` keeps the compiler from knowing that the repetitions are alike.
kernel void burn(global const NUMBER* operands, uint repetitions, uint zero, global ulong2* marks,
                 uint first_mark) {
  local ulong totals[GROUP];
  ulong16 squares = 0;
  for (uint repetition = 0; repetition < repetitions; ++repetition) {
    for (uint tile = get_local_id(0); tile < 128; tile += GROUP) {
      global const NUMBER* a = operands + repetition * zero + tile / 8 * 4 * DEPTH;
      global const Sums* b = (global const Sums*)(operands + 64 * DEPTH) + tile % 8;
      Sums sums[4] = {(Sums)(0), (Sums)(0), (Sums)(0), (Sums)(0)};
      for (uint step = 0; step < PASSES * DEPTH; ++step) {
        const Sums y = b[step % DEPTH * 8];
#pragma unroll
        for (int i = 0; i < 4; ++i) {
          const NUMBER x = a[i * DEPTH + step % DEPTH];
#ifdef IS_SPECIAL
          sums[i] += x / native_sqrt(fabs(x * y) + 1.0f);
#else
          sums[i] += x * y;
#endif
        }
      }
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        squares += squares_of(sums[i], repetition);
      }
    }
  }
  const ulong4 four = squares.lo.lo + squares.lo.hi + squares.hi.lo + squares.hi.hi;
  totals[get_local_id(0)] = four.x + four.y + four.z + four.w;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_local_id(0) == 0) {
    ulong total = 0;
    for (int i = 0; i < GROUP; ++i) {
      total += totals[i];
    }
    // OpenCL does not tell which core this is.
    marks[first_mark + get_group_id(0)] = (ulong2)(total, ULONG_MAX);
  }
}
