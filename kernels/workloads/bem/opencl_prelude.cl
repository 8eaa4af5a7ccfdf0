// What the portable kernels need of OpenCL. The host defines REAL, IS_FP64, WIDTH (of a vector),
// IS_GPU, PTX_LEVEL (NVIDIA's compute capability, else 0), OSCILLATES, USES_GRADIENT and USES_RWG.

#if IS_FP64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#define BITS ulong
#define COMPARE_AND_SWAP atom_cmpxchg
#define PTX_TYPE "f64"
#define PTX_REGISTER "d"
#else
#define BITS uint
#define COMPARE_AND_SWAP atomic_cmpxchg
#define PTX_TYPE "f32"
#define PTX_REGISTER "f"
#endif

#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)
#if WIDTH == 1
#define WIDE(name) name
#else
#define WIDE(name) JOIN(name, WIDTH)
#endif

#define BEM_GLOBAL global
#define BEM_INLINE static inline __attribute__((always_inline))
#define BEM_UNROLL _Pragma("unroll")
#if IS_GPU
#define BEM_SHARED BEM_INLINE
#define BEM_UNROLL_ON_GPU BEM_UNROLL
#else
#define BEM_SHARED static __attribute__((noinline))
#define BEM_UNROLL_ON_GPU _Pragma("unroll 1")
#endif
// OpenCL promises nothing of native functions, so they are used only where they are known.
#if PTX_LEVEL && !IS_FP64
#define BEM_FAST_SINE native_sin
#define BEM_FAST_COSINE native_cos
#endif

typedef REAL real;
typedef WIDE(REAL) lanes;

enum {
  lane_count = WIDTH,
  is_gpu = IS_GPU,
  narrows_roots = 0,
  oscillates = OSCILLATES,
  uses_gradient = USES_GRADIENT,
  uses_rwg = USES_RWG,
  parts = OSCILLATES ? 2 : 1
};

BEM_INLINE lanes splat(real value) { return (lanes)(value); }
BEM_INLINE lanes zero_if_equal(lanes a, lanes b, lanes v) { return a == b ? splat(0) : v; }
BEM_INLINE lanes zero_unless_less(lanes a, lanes b, lanes v) { return a < b ? v : splat(0); }

// Buffers are aligned for any vector, and the host pads every array to whole ones.
BEM_INLINE lanes load_lanes(global const real* values) { return *(global const lanes*)values; }

BEM_INLINE void store_lanes(lanes v, real* values) {
#if WIDTH == 1
  *values = v;
#else
  WIDE(vstore)(v, 0, values);
#endif
}

#if PTX_LEVEL && WIDTH == 1
enum { root_terms = IS_FP64 ? 2 : 0 };
BEM_INLINE lanes rough_inverse_root(lanes r2) {
  lanes root;
  asm("rsqrt.approx.ftz." PTX_TYPE " %0, %1;" : "=" PTX_REGISTER(root) : PTX_REGISTER(r2));
  return root;
}
#elif IS_GPU
enum { root_terms = 0 };
BEM_INLINE lanes rough_inverse_root(lanes r2) { return rsqrt(r2); }
#else
// Drivers for CPUs divide by a full square root. Halving the exponent as an integer is within
// 3.5%, and one step of the series makes that 13 bits.
enum { root_terms = IS_FP64 ? 3 : 1 };
BEM_INLINE lanes rough_inverse_root(lanes r2) {
  const BITS bias = IS_FP64 ? 0x5fe6eb50c7b537a9 : 0x5f375a86;
  const lanes guess = JOIN(as_, WIDE(REAL))(bias - (JOIN(as_, WIDE(BITS))(r2) >> 1));
  const lanes e = 1 - r2 * guess * guess;
  return guess * e * (splat(0.375) * e + splat(0.5)) + guess;
}
#endif

#if PTX_LEVEL >= 70 && WIDTH == 1
#define BEM_HAS_WARPS
BEM_INLINE int lane_in_warp() { return get_local_id(0) % 32; }
BEM_INLINE int leading_zeros(uint bits) { return clz(bits); }

BEM_INLINE uint warp_vote(bool vote) {
  uint votes;
  asm volatile("{ .reg .pred p; setp.ne.s32 p, %1, 0; vote.sync.ballot.b32 %0, p, -1; }"
               : "=r"(votes)
               : "r"((int)vote));
  return votes;
}

BEM_INLINE int int_from_above(int value, int distance) {
  int other;
  asm volatile("shfl.sync.down.b32 %0, %1, %2, 31, -1;" : "=r"(other) : "r"(value), "r"(distance));
  return other;
}

BEM_INLINE real real_from_above(real value, int distance) {
#if IS_FP64
  const int2 halves = as_int2(value);
  return as_double((int2)(int_from_above(halves.x, distance), int_from_above(halves.y, distance)));
#else
  return as_float(int_from_above(as_int(value), distance));
#endif
}
#endif

BEM_INLINE void add_atomically(global real* sum, real value) {
#if PTX_LEVEL >= 60
  asm volatile("red.global.add." PTX_TYPE " [%0], %1;" ::"l"(sum), PTX_REGISTER(value));
#else
  volatile global BITS* bits = (volatile global BITS*)sum;
  BITS seen = *bits;
  BITS expected;
  do {
    expected = seen;
    seen = COMPARE_AND_SWAP(bits, expected, JOIN(as_, BITS)(JOIN(as_, REAL)(expected) + value));
  } while (seen != expected);
#endif
}

BEM_INLINE void add_two_atomically(global real* sums, real first, real second) {
#if PTX_LEVEL >= 90 && !IS_FP64
  asm volatile("red.global.add.v2.f32 [%0], {%1, %2};" ::"l"(sums), "f"(first), "f"(second));
#else
  add_atomically(sums, first);
  add_atomically(sums + 1, second);
#endif
}
