// A launch is one long run of visits to tiles, which wraps round the buffer once for each pass, and
// each work-group takes a short stretch of it. On a GPU, eight work-items share a tile, 16 bytes of
// every row each. On a CPU, a group is one work-item, which goes along the rows in the processor's
// own vectors. Either iterates several tiles together, for enough independent chains.
//
// The host defines:
//   SCALAR, VECTOR      the element, and as many of them as a work-item loads at once
//   WORDS, WORD_LANES   the vector of uint of that size, and its length
//   IS_INTEGER          which recurrence to iterate
//   GROUP, SHARERS      work-items in a group, and in a tile
//   TILES, ROUNDS       tiles that a work-item iterates together, and how often it does so
//   UNROLL              iterations in the loop's body: a power of two, at most 16

#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#define ROWS 4
#define ROW_VECTORS (32 / WORD_LANES)
#define CHAINS (TILES * ROWS)
#define ABREAST (GROUP / SHARERS)

#define JOIN(a, b) a##b
#define BITS_AS(type, value) JOIN(as_, type)(value)
#define UNROLLED _Pragma("unroll")

// Not fma(), which a device without the instruction would emulate.
#if IS_INTEGER
#define ITERATE(v) (v * multiplier + addend)
#else
#define ITERATE(v) (v * v + addend)
#endif

#define ADVANCE(count)                                                        \
  UNROLLED for (int n = 0; n < (count); ++n) {                                \
    UNROLLED for (int i = 0; i < CHAINS; ++i) chains[i] = ITERATE(chains[i]); \
  }
#define ADVANCE_IF_SET(bit)                      \
  if (bit < UNROLL && (iterations & bit) != 0) { \
    ADVANCE(bit)                                 \
  }

// The constants are arguments so that the compiler cannot merge iterations.
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void mix_tiles(
    global const VECTOR* restrict buffer, uint tiles, uint visits, uint iterations, uint multiplier,
    uint addend_bits, global uint* restrict partials) {
  const SCALAR addend = IS_INTEGER ? (SCALAR)addend_bits : (SCALAR)as_float(addend_bits);
  const uint item = get_local_id(0);
  const uint step = ABREAST % tiles;
  uint visit = (uint)get_group_id(0) * (ABREAST * TILES * ROUNDS) + item / SHARERS;
  uint tile = visit % tiles;

  WORDS words = 0;
#pragma unroll 1
  for (uint turn = 0; turn < ROUNDS; ++turn, visit += TILES * ABREAST) {
    global const VECTOR* firsts[TILES];
    UNROLLED for (int t = 0; t < TILES; ++t) {
      firsts[t] = buffer + (size_t)tile * (ROWS * ROW_VECTORS) + item % SHARERS;
      tile = tile + step >= tiles ? tile + step - tiles : tile + step;
    }
#pragma unroll 1
    for (uint column = 0; column < ROW_VECTORS; column += SHARERS) {
      VECTOR chains[CHAINS];
      UNROLLED for (int i = 0; i < CHAINS; ++i) {
        chains[i] = firsts[i / ROWS][i % ROWS * ROW_VECTORS + column];
      }
#pragma unroll 1
      for (uint left = iterations / UNROLL; left > 0; --left) {
        ADVANCE(UNROLL)
      }
      ADVANCE_IF_SET(8)
      ADVANCE_IF_SET(4)
      ADVANCE_IF_SET(2)
      ADVANCE_IF_SET(1)
      UNROLLED for (int i = 0; i < CHAINS; i += ROWS) {
        const VECTOR sum = (chains[i] + chains[i + 1]) + (chains[i + 2] + chains[i + 3]);
        words += visit + i / ROWS * ABREAST < visits ? BITS_AS(WORDS, sum) : (WORDS)0;
      }
    }
  }

  const union {
    WORDS vector;
    uint lanes[WORD_LANES];
  } split = {words};
  uint checksum = 0;
  UNROLLED for (int lane = 0; lane < WORD_LANES; ++lane) checksum += split.lanes[lane];
#if GROUP > 1
  local uint total;
  if (item == 0) {
    total = 0;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_add(&total, checksum);
  barrier(CLK_LOCAL_MEM_FENCE);
  checksum = total;
#endif
  if (item == 0) {
    partials[get_group_id(0)] = checksum;
  }
}
