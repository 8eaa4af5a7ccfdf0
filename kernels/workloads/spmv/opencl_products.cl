// The products. The host defines
//   GROUP           work-items in a group
//   BLOCK           the block size
//   WIDTH           values in a strip of a block, which is one vector
//   BLOCKS_AT_ONCE  strips that a work-item loads before it uses any
//   TILE            the most entries in a tile
// Every kernel begins with the same arguments.

#define OPERANDS                                                               \
  global const Scalar *restrict x, global Scalar *restrict y, int block_rows,  \
      global const int *restrict row_start, global const int *restrict column, \
      global const Scalar *restrict values
#define TILES global const int4* restrict tiles, global Scalar* restrict piece_sums
#define FIXED_GROUP __attribute__((reqd_work_group_size(GROUP, 1, 1)))

// A product reads the matrix once. Saying so, which takes NVIDIA's PTX, leaves the caches to x.
#ifdef __NV_CL_C_VERSION
int4 read_words_once(global const void* address, int bytes) {
  int a = 0, b = 0, c = 0, d = 0;
  if (bytes == 4) {
    asm("ld.global.cs.b32 %0, [%1];" : "=r"(a) : "l"(address));
  } else if (bytes == 8) {
    asm("ld.global.cs.v2.b32 {%0, %1}, [%2];" : "=r"(a), "=r"(b) : "l"(address));
  } else {
    asm("ld.global.cs.v4.b32 {%0, %1, %2, %3}, [%4];"
        : "=r"(a), "=r"(b), "=r"(c), "=r"(d)
        : "l"(address));
  }
  return (int4)(a, b, c, d);
}
// clang-format off
#define READ_ONCE(Type, address) \
  (union { int4 words; Type value; }){read_words_once(address, sizeof(Type))}.value
// clang-format on
#else
#define READ_ONCE(Type, address) (*(address))
#endif

Scalar sum_entries(global const Scalar* values, global const int* column, global const Scalar* x,
                   int first, int end, int step) {
  Scalar sum = 0;
  for (int k = first; k < end; k += step) {
    sum += times(values[k], x[column[k]]);
  }
  return sum;
}

// A work-item for each row of column-major blocks. With BLOCK 1, this is scalar CSR.
kernel void by_item(OPERANDS) {
  const int row = get_global_id(0);
  const int block_row = row / BLOCK;
  if (block_row >= block_rows) {
    return;
  }
  Scalar sum = 0;
  for (int block = row_start[block_row]; block < row_start[block_row + 1]; ++block) {
    global const Scalar* line = values + block * BLOCK * BLOCK + row % BLOCK;
    global const Scalar* factors = x + column[block] * BLOCK;
    for (int c = 0; c < BLOCK; ++c) {
      sum += times(line[c * BLOCK], factors[c]);
    }
  }
  y[row] = sum;
}

#if BLOCK == 1

#define ROW_ITEMS 32

kernel FIXED_GROUP void csr_vector(OPERANDS) {
  local Scalar sums[GROUP];
  const int row = get_global_id(0) / ROW_ITEMS;
  const int lane = get_local_id(0) % ROW_ITEMS;
  Scalar sum = 0;
  if (row < block_rows) {
    sum = sum_entries(values, column, x, row_start[row] + lane, row_start[row + 1], ROW_ITEMS);
  }
  sum = sum_neighbours(sums, sum, ROW_ITEMS);
  if (row < block_rows && lane == 0) {
    y[row] = sum;
  }
}

// A tile is (first row, end row, first entry, end entry); a piece of a long row has no rows.
#if IS_CPU

kernel void cpu_tiles(OPERANDS, TILES) {
  const int4 tile = tiles[get_global_id(0)];
  if (tile.x == tile.y) {
    piece_sums[get_global_id(0)] = sum_entries(values, column, x, tile.z, tile.w, 1);
  }
  for (int row = tile.x; row < tile.y; ++row) {
    y[row] = sum_entries(values, column, x, row_start[row], row_start[row + 1], 1);
  }
}

#else

// Products are also summed in runs of this many, which a long row can then step over.
#define RUN 16

Scalar sum_between(local const Scalar* products, local const Scalar* runs, int first, int end) {
  Scalar sum = 0;
  if (end - first >= 2 * RUN) {
    for (; first % RUN != 0; ++first) {
      sum += products[first];
    }
    for (; first + RUN <= end; first += RUN) {
      sum += runs[first / RUN];
    }
  }
  for (; first < end; ++first) {
    sum += products[first];
  }
  return sum;
}

// A group multiplies a tile's entries into local memory, whatever rows they are in. Then a
// work-item adds up each row.
kernel FIXED_GROUP void gpu_tiles(OPERANDS, TILES) {
  local Scalar products[TILE];
  local Scalar runs[TILE / RUN];
  const int4 tile = tiles[get_group_id(0)];
  const int item = get_local_id(0);
  // The first row's bounds are fetched along with the entries.
  int row = tile.x + item;
  int first = row < tile.y ? row_start[row] : 0;
  int end = row < tile.y ? row_start[row + 1] : 0;
  int columns[TILE / GROUP];
  Scalar own[TILE / GROUP];
#pragma unroll
  for (int k = 0; k < TILE / GROUP; ++k) {
    // Loads past the end repeat the last entry, which keeps them all free of branches.
    const int entry = max(0, min(tile.z + k * GROUP + item, tile.w - 1));
    columns[k] = READ_ONCE(int, column + entry);
    own[k] = READ_ONCE(Scalar, values + entry);
  }
#pragma unroll
  for (int k = 0; k < TILE / GROUP; ++k) {
    own[k] = times(own[k], x[columns[k]]);
  }
#pragma unroll
  for (int k = 0; k < TILE / GROUP; ++k) {
    products[k * GROUP + item] = own[k];
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int run = item; run < TILE / RUN; run += GROUP) {
    Scalar sum = 0;
    for (int k = 0; k < RUN; ++k) {
      sum += products[run * RUN + (k + run / 2) % RUN];
    }
    runs[run] = sum;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  if (tile.x == tile.y && item == 0) {
    piece_sums[get_group_id(0)] = sum_between(products, runs, 0, tile.w - tile.z);
  }
  for (; row < tile.y; row += GROUP) {
    const int from = first - tile.z;
    const int to = end - tile.z;
    if (row + GROUP < tile.y) {
      first = row_start[row + GROUP];
      end = row_start[row + GROUP + 1];
    }
    y[row] = sum_between(products, runs, from, to);
  }
}

#endif

// A group for each long row, which is (row, first tile, end tile).
kernel FIXED_GROUP void join_pieces(OPERANDS, global const int* long_rows,
                                    global const Scalar* piece_sums) {
  local Scalar sums[GROUP];
  const int3 row = vload3(get_group_id(0), long_rows);
  Scalar sum = 0;
  for (int tile = row.y + get_local_id(0); tile < row.z; tile += GROUP) {
    sum += piece_sums[tile];
  }
  sum = sum_neighbours(sums, sum, GROUP);
  if (get_local_id(0) == 0) {
    y[row.x] = sum;
  }
}

#else

#if WIDTH == 1
typedef REAL Strip;
#else
typedef JOIN(REAL, WIDTH) Strip;
#endif
#define STRIPS (BLOCK / WIDTH)

#if IS_CPU

// A work-item for each block row of column-major blocks, with a column in STRIPS vectors.
kernel void cpu_blocks(OPERANDS) {
  const int block_row = get_global_id(0);
  if (block_row >= block_rows) {
    return;
  }
  Strip sums[STRIPS];
  for (int k = 0; k < STRIPS; ++k) {
    sums[k] = 0;
  }
  for (int block = row_start[block_row]; block < row_start[block_row + 1]; ++block) {
    global const Strip* strips = (global const Strip*)values + block * BLOCK * STRIPS;
    global const REAL* factors = x + column[block] * BLOCK;
    for (int c = 0; c < BLOCK; ++c) {
#pragma unroll
      for (int k = 0; k < STRIPS; ++k) {
        sums[k] += strips[c * STRIPS + k] * factors[c];
      }
    }
  }
  for (int k = 0; k < STRIPS; ++k) {
    ((global Strip*)y)[block_row * STRIPS + k] = sums[k];
  }
}

#else

// The work-items of a block row, each of which keeps to every STEP-th strip of a row-major block.
#define STEP (BLOCK * STRIPS <= GROUP ? BLOCK * STRIPS : GROUP / STRIPS * STRIPS)
#define PASSES ((BLOCK * STRIPS + STEP - 1) / STEP)

// A work-item keeps to one strip of a row-major block, through all the blocks of a block row. At
// the end, the strips of each row are added up. A block with more strips than the group has
// work-items takes several passes.
kernel FIXED_GROUP void gpu_blocks(OPERANDS) {
  local REAL sums[GROUP];
  const int item = get_local_id(0);
  const int block_row = get_group_id(0) * (GROUP / STEP) + item / STEP;
  const bool has_row = item / STEP < GROUP / STEP && block_row < block_rows;
  global const Strip* factors = (global const Strip*)x + item % STRIPS;
  for (int pass = 0; pass < PASSES; ++pass) {
    const int strip = pass * STEP + item % STEP;
    const bool has_strip = has_row && strip < BLOCK * STRIPS;
    const int end = has_strip ? row_start[block_row + 1] : 0;
    global const Strip* strips = (global const Strip*)values + strip;
    REAL sum = 0;
#pragma unroll 1
    for (int first = has_strip ? row_start[block_row] : 0; first < end; first += BLOCKS_AT_ONCE) {
      int columns[BLOCKS_AT_ONCE];
      Strip pieces[BLOCKS_AT_ONCE];
      // Loads past the end repeat the last block, which keeps them all free of branches.
#pragma unroll
      for (int k = 0; k < BLOCKS_AT_ONCE; ++k) {
        const int block = min(first + k, end - 1);
        columns[k] = column[block];
        pieces[k] = READ_ONCE(Strip, strips + block * BLOCK * STRIPS);
      }
#pragma unroll
      for (int k = 0; k < BLOCKS_AT_ONCE; ++k) {
        const REAL part = dot(pieces[k], factors[columns[k] * STRIPS]);
        sum += first + k < end ? part : 0;
      }
    }
    sums[item] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (has_strip && item % STRIPS == 0) {
      for (int k = 1; k < STRIPS; ++k) {
        sum += sums[item + k];
      }
      y[block_row * BLOCK + strip / STRIPS] = sum;
    }
    if (pass + 1 < PASSES) {
      barrier(CLK_LOCAL_MEM_FENCE);
    }
  }
}

#endif
#endif
