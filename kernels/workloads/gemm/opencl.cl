// The host defines Real, one of NAIVE, CPU_TUNED and GPU_TUNED, and that kernel's tile sizes.

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#define JOIN_EXPANDED(a, b) a##b
#define JOIN(a, b) JOIN_EXPANDED(a, b)
#define OPERANDS                                                        \
  const int m, const int n, const int k, global const Real *restrict a, \
      global const Real *restrict b, global Real *restrict c

#ifdef NAIVE

kernel void multiply(OPERANDS) {
  const size_t entry = get_global_id(0);
  if (entry >= (size_t)m * n) {
    return;
  }
  const size_t i = entry / n, j = entry % n;
  Real sum = 0;
  for (size_t p = 0; p < k; ++p) {
    sum += a[i * k + p] * b[p * n + j];
  }
  c[entry] = sum;
}

#endif
#ifdef CPU_TUNED

// A work-item has BAND rows of a panel of C that is two vectors wide. It packs DEPTH rows of that
// panel of B into its first-level cache, then sums ROWS rows of C at a time in vector registers.
typedef JOIN(Real, LANES) Vector;
#define WIDTH (2 * LANES)
#define LOAD JOIN(vload, LANES)
#define STORE JOIN(vstore, LANES)

// Sets the first `width` entries of a row of C, or adds to them.
void put_row(global Real* c, int width, bool adds, Vector left, Vector right) {
  if (width == WIDTH) {
    STORE(adds ? left + LOAD(0, c) : left, 0, c);
    STORE(adds ? right + LOAD(1, c) : right, 1, c);
    return;
  }
  Real row[WIDTH];
  STORE(left, 0, row);
  STORE(right, 1, row);
  for (int j = 0; j < width; ++j) {
    c[j] = adds ? c[j] + row[j] : row[j];
  }
}

kernel __attribute__((reqd_work_group_size(1, 1, 1))) void multiply(OPERANDS) {
  const int panels = (n + WIDTH - 1) / WIDTH;
  const int left = get_global_id(0) % panels * WIDTH, width = min(WIDTH, n - left);
  const int top = get_global_id(0) / panels * BAND, bottom = min(top + BAND, m);
  Vector panel[2 * DEPTH];

  for (int first = 0; first < k; first += DEPTH) {
    const int depth = min(DEPTH, k - first);
    for (int p = 0; p < depth; ++p) {
      global const Real* from = b + (size_t)(first + p) * n + left;
      if (width == WIDTH) {
        panel[2 * p] = LOAD(0, from);
        panel[2 * p + 1] = LOAD(1, from);
      } else {
        for (int j = 0; j < WIDTH; ++j) {
          ((Real*)panel)[p * WIDTH + j] = j < width ? from[j] : 0;
        }
      }
    }
    for (int i = top; i < bottom; i += ROWS) {
      global const Real* rows[ROWS];
      Vector sums[ROWS][2];
#pragma unroll
      for (int r = 0; r < ROWS; ++r) {
        rows[r] = a + (size_t)min(i + r, m - 1) * k + first;
        sums[r][0] = sums[r][1] = 0;
      }
      for (int p = 0; p < depth; ++p) {
#pragma unroll
        for (int r = 0; r < ROWS; ++r) {
          sums[r][0] += rows[r][p] * panel[2 * p];
          sums[r][1] += rows[r][p] * panel[2 * p + 1];
        }
      }
#pragma unroll
      for (int r = 0; r < ROWS; ++r) {
        if (i + r < bottom) {
          put_row(c + (size_t)(i + r) * n + left, width, first > 0, sums[r][0], sums[r][1]);
        }
      }
    }
  }
}

#endif
#ifdef GPU_TUNED

// A work-group of DOWN x ACROSS has a tile of C, and each work-item ROWS x COLUMNS sums of it, in
// squares of 4 x 4. While one slice of A and B is multiplied from local memory, the next is read
// into registers. Rows and columns beyond the matrix repeat its last ones and are never stored. The
// range's second dimension splits k, and each part has a C of its own.
typedef JOIN(Real, 4) Real4;
#define ITEMS (DOWN * ACROSS)
#define HEIGHT (DOWN * ROWS)
#define WIDTH (ACROSS * COLUMNS)
#define A_COPIES (HEIGHT * DEPTH / ITEMS)
#define B_COPIES (WIDTH * DEPTH / ITEMS)
// A is transposed on its way in; the padding spreads those stores over the banks.
#define A_STRIDE (HEIGHT + 4)
#define INLINE __attribute__((always_inline))

typedef struct {
  Real4 a[DEPTH * A_STRIDE / 4];
  Real4 b[DEPTH * WIDTH / 4];
} Slice;

INLINE void put_slice(local Slice* slice, const Real* a, const Real* b) {
  const int item = get_local_id(0);
#pragma unroll
  for (int copy = 0; copy < A_COPIES; ++copy) {
    ((local Real*)slice->a)[item % DEPTH * A_STRIDE + item / DEPTH + copy * (ITEMS / DEPTH)] =
        a[copy];
  }
#pragma unroll
  for (int copy = 0; copy < B_COPIES; ++copy) {
    ((local Real*)slice->b)[item + copy * ITEMS] = b[copy];
  }
}

INLINE void multiply_slice(local const Slice* slice, int y, int x, Real4 sums[ROWS][COLUMNS / 4]) {
#pragma unroll
  for (int p = 0; p < DEPTH; ++p) {
#pragma unroll
    for (int i = 0; i < ROWS / 4; ++i) {
      const Real4 a = slice->a[p * (A_STRIDE / 4) + DOWN * i + y];
#pragma unroll
      for (int j = 0; j < COLUMNS / 4; ++j) {
        const Real4 b = slice->b[p * (WIDTH / 4) + ACROSS * j + x];
        sums[4 * i][j] = fma(a.xxxx, b, sums[4 * i][j]);
        sums[4 * i + 1][j] = fma(a.yyyy, b, sums[4 * i + 1][j]);
        sums[4 * i + 2][j] = fma(a.zzzz, b, sums[4 * i + 2][j]);
        sums[4 * i + 3][j] = fma(a.wwww, b, sums[4 * i + 3][j]);
      }
    }
  }
}

INLINE void put_four(global Real* row, int column, int n, Real4 sums) {
  if (n % 4 == 0) {
    *(global Real4*)(row + column) = sums;
    return;
  }
  row[column] = sums.x;
  if (column + 1 < n) {
    row[column + 1] = sums.y;
  }
  if (column + 2 < n) {
    row[column + 2] = sums.z;
  }
  if (column + 3 < n) {
    row[column + 3] = sums.w;
  }
}

kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void multiply(OPERANDS) {
  local Slice slices[2];
  const int item = get_local_id(0);
  const int across = (n + WIDTH - 1) / WIDTH;
  const int top = get_group_id(0) / across * HEIGHT, left = get_group_id(0) % across * WIDTH;
  // Any 32 neighbours lie 4 x 8, so that they read few different addresses.
  const int lanes = min(ACROSS, 8), warps = ACROSS / lanes;
  const int y = item / (32 * warps) * (32 / lanes) + item % 32 / (2 * lanes) * 2 + item % 2;
  const int x = item / 32 % warps * lanes + item / 2 % lanes;
  const int part = get_group_id(1), parts = get_num_groups(1);
  const int share = k / parts, begin = part * share + min(part, k % parts);
  const int depth = share + (part < k % parts);
  a += begin;
  b += (size_t)begin * n;
  c += (size_t)part * m * n;

  // The short slice comes first, so that no later one needs a test.
  const int short_depth = (depth - 1) % DEPTH + 1;
  Real a_next[A_COPIES], b_next[B_COPIES];
  global const Real* a_from[A_COPIES];
#pragma unroll
  for (int copy = 0; copy < A_COPIES; ++copy) {
    const int row = min(top + item / DEPTH + copy * (ITEMS / DEPTH), m - 1);
    a_from[copy] = a + (size_t)row * k + item % DEPTH;
    a_next[copy] = item % DEPTH < short_depth ? *a_from[copy] : 0;
  }
  global const Real* b_from = b + (size_t)(item / WIDTH) * n + min(left + item % WIDTH, n - 1);
  const size_t b_step = (size_t)(ITEMS / WIDTH) * n;
#pragma unroll
  for (int copy = 0; copy < B_COPIES; ++copy) {
    b_next[copy] = item / WIDTH + copy * (ITEMS / WIDTH) < short_depth ? b_from[copy * b_step] : 0;
  }
  b_from += (size_t)short_depth * n;
  put_slice(slices, a_next, b_next);

  Real4 sums[ROWS][COLUMNS / 4];
#pragma unroll
  for (int s = 0; s < ROWS * COLUMNS / 4; ++s) {
    sums[s % ROWS][s / ROWS] = 0;
  }

  int current = 0;
  for (int p = short_depth; p < depth; p += DEPTH) {
#pragma unroll
    for (int copy = 0; copy < A_COPIES; ++copy) {
      a_next[copy] = a_from[copy][p];
    }
#pragma unroll
    for (int copy = 0; copy < B_COPIES; ++copy, b_from += b_step) {
      b_next[copy] = *b_from;
    }
    // Placed here, it also keeps the compiler from moving those loads down to their use.
    barrier(CLK_LOCAL_MEM_FENCE);
    multiply_slice(slices + current, y, x, sums);
    current ^= 1;
    put_slice(slices + current, a_next, b_next);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  multiply_slice(slices + current, y, x, sums);

#pragma unroll
  for (int s = 0; s < ROWS * COLUMNS / 4; ++s) {
    const int i = s % ROWS, j = s / ROWS;
    const int row = top + i / 4 * 4 * DOWN + 4 * y + i % 4, column = left + 4 * ACROSS * j + 4 * x;
    if (row < m && column < n) {
      put_four(c + (size_t)row * n, column, n, sums[i][j]);
    }
  }
}

// The range's second dimension shares out the parts of an entry. Their order never varies.
kernel void add_parts(const int entries, const int parts, global const Real* restrict sums,
                      global Real* restrict c) {
  local Real subtotals[256];
  const int entry = get_global_id(0), width = get_local_size(0), sharing = get_local_size(1);
  const int item = get_local_id(1) * width + get_local_id(0);
  Real total = 0;
  for (int part = get_local_id(1); entry < entries && part < parts; part += sharing) {
    total += sums[part * entries + entry];
  }
  subtotals[item] = total;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (entry < entries && get_local_id(1) == 0) {
    for (int other = 1; other < sharing; ++other) {
      total += subtotals[item + other * width];
    }
    c[entry] = total;
  }
}

#endif
