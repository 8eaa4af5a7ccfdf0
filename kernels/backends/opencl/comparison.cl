// Mirrors harness/comparison.h. Each work-item takes PIECES pieces of 16 bytes in a row.

#if IS_FP64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double real;
#else
typedef float real;
#endif

typedef struct {
  uint count_low;
  uint count_high;
  ulong index;
  ulong expected_bits;
  ulong found_bits;
} Tally;

ulong element_bits(global const uchar* elements, ulong index) {
  ulong bits = 0;
  for (int byte = 0; byte < ELEMENT_BYTES; ++byte) {
    bits |= (ulong)elements[index * ELEMENT_BYTES + byte] << (8 * byte);
  }
  return bits;
}

kernel void compare(global uchar* found, global const uchar* expected, global const uchar* before,
                    global const real* absolute, global Tally* tallies, ulong bytes, ulong span,
                    float relative, ulong tally_index) {
  Tally own = {0, 0, 0, 0, 0};
  const ulong first = (ulong)get_global_id(0) * PIECES;
  for (ulong piece = first; piece < first + PIECES && 16 * piece < bytes; ++piece) {
    const ulong end = min(bytes, 16 * piece + 16);
    const bool is_whole = end % 16 == 0;
    if (!is_whole || any(((global uint4*)found)[piece] != ((global const uint4*)expected)[piece])) {
      for (ulong i = 16 * piece / ELEMENT_BYTES; i < end / ELEMENT_BYTES; ++i) {
        if (HAS_TOLERANCE) {
          const real right = ((global const real*)expected)[i];
          if (fabs(((global real*)found)[i] - right) <=
              relative * fabs(right) + absolute[i < span ? 0 : i / span]) {
            continue;
          }
        }
        const ulong found_bits = element_bits(found, i);
        const ulong expected_bits = element_bits(expected, i);
        if (found_bits != expected_bits && own.count_low++ == 0) {
          own.index = i;
          own.expected_bits = expected_bits;
          own.found_bits = found_bits;
        }
      }
    }
    if (is_whole) {
      ((global uint4*)found)[piece] =
          IS_CARRIED ? ((global const uint4*)before)[piece] : (uint4)(~0U);
    } else {
      for (ulong byte = 16 * piece; byte < end; ++byte) {
        found[byte] = IS_CARRIED ? before[byte] : 0xff;
      }
    }
  }

  if (own.count_low > 0) {
    global Tally* total = tallies + tally_index;
    const uint earlier = atomic_add(&total->count_low, own.count_low);
    if (earlier + own.count_low < earlier) {
      atomic_inc(&total->count_high);
    }
    if (earlier == 0) {
      total->index = own.index;
      total->expected_bits = own.expected_bits;
      total->found_bits = own.found_bits;
    }
  }
}
