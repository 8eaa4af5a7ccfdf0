// Mirrors problem.h. A work-item takes PIECES vectors of LANES words, STRIDE vectors apart: on a
// GPU neighbours read neighbouring pieces, and on a CPU each reads one stretch.

#define JOIN(a, b) a##b
#define VECTOR_OF(n) JOIN(ulong, n)
typedef VECTOR_OF(LANES) Words;

enum { PLAIN, WALKING, RANDOM };
enum { WRITE, CHECK, INVERT };

typedef struct {
  uint count_low, count_high, bits_low, bits_high;
  ulong list[LISTED_WORDS][3];
} Tally;

Words shaped(int shape, Words x) {
  if (shape == WALKING) {
    return (Words)(1) << (x & 63);
  }
  if (shape == PLAIN) {
    return x;
  }
  x ^= x >> 29;
  x += x << 17;
  return x ^ (x >> 32);
}

void tally_words(global Tally* tally, ulong index, Words expected, Words found) {
  union {
    Words all;
    ulong lane[LANES];
  } right = {expected}, read = {found};
  for (int i = 0; i < LANES; ++i) {
    const ulong bits = right.lane[i] ^ read.lane[i];
    if (bits == 0) {
      continue;
    }
    atomic_or(&tally->bits_low, (uint)bits);
    atomic_or(&tally->bits_high, (uint)(bits >> 32));
    const uint before = atomic_inc(&tally->count_low);
    if (before == UINT_MAX) {
      atomic_inc(&tally->count_high);
    }
    if (before < LISTED_WORDS) {
      tally->list[before][0] = index + i;
      tally->list[before][1] = right.lane[i];
      tally->list[before][2] = read.lane[i];
    }
  }
}

kernel void sweep(global Words* memory, global Tally* tally, int action, int shape, int descends,
                  ulong first, ulong step, ulong mask, ulong first_index) {
  const ulong tile = descends ? get_num_groups(0) - 1 - get_group_id(0) : get_group_id(0);
  const ulong start = tile * (PIECES * STRIDE) + get_local_id(0);
  const Words starts = first + (Words)(LANE_NUMBERS)*step;
  for (int i = 0; i < PIECES; ++i) {
    const ulong piece = start + i * STRIDE;
    const Words expected = shaped(shape, starts + piece * LANES * step) ^ mask;
    if (action == WRITE) {
      memory[piece] = expected;
      continue;
    }
    const Words found = memory[piece];
    if (any(found != expected)) {
      tally_words(tally, first_index + piece * LANES, expected, found);
    }
    if (action == INVERT) {
      memory[piece] = ~expected;
    }
  }
}
