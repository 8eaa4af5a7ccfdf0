// Goes in front of both programs. The host defines REAL, IS_FP64, IS_COMPLEX and IS_CPU.

#if IS_FP64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#define JOIN_NOW(a, b) a##b
#define JOIN(a, b) JOIN_NOW(a, b)

#if IS_COMPLEX
typedef JOIN(REAL, 2) Scalar;

Scalar times(Scalar a, Scalar b) { return (Scalar)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }
Scalar conjugate(Scalar a) { return (Scalar)(a.x, -a.y); }
bool is_zero(Scalar a) { return a.x == 0 && a.y == 0; }
Scalar over(Scalar a, Scalar b) {
  const Scalar mirrored = conjugate(b) / (fabs(b.x) + fabs(b.y));
  return times(a, mirrored) / times(b, mirrored).x;
}
#else
typedef REAL Scalar;

Scalar times(Scalar a, Scalar b) { return a * b; }
Scalar conjugate(Scalar a) { return a; }
bool is_zero(Scalar a) { return a == 0; }
Scalar over(Scalar a, Scalar b) { return a / b; }
#endif

// Adds up the values of each `count` neighbouring work-items, a power of two, for the first of
// them. The whole group must call it.
Scalar sum_neighbours(local Scalar* sums, Scalar value, int count) {
  const int item = get_local_id(0);
  for (int distance = count / 2; distance > 0; distance /= 2) {
    sums[item] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item % count < distance) {
      value += sums[item + distance];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  return value;
}
