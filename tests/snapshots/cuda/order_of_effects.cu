// general/order_of_effects/generic/u32, compiled by Spate.

namespace spate {

struct vec3u { unsigned x, y, z; };

__device__ __forceinline__ vec3u global_id() { return {blockIdx.x * 64u + threadIdx.x, blockIdx.y, blockIdx.z}; }

__device__ __forceinline__ unsigned bump(unsigned i, unsigned* y) {
  y[i] += 5u;
  return y[i];
}

extern "C" __global__ void __launch_bounds__(64, 1) order_of_effects_kernel(
    const unsigned* x,
    unsigned* y) {
  const unsigned i = global_id().x * 4u;
  unsigned a = x[i];
  unsigned b = x[i + 1u];
  const unsigned old = a;
  a = b;
  b = old;
  const unsigned t = y[i];
  const unsigned t1 = bump(i, y);
  y[i + 1u] = t - t1 * bump(i, y);
  const unsigned t2 = y[i];
  y[i] = t2 + bump(i, y);
  const unsigned t3 = bump(i, y);
  y[i + 2u] = a < b ? t3 : a;
  const unsigned t4 = a % 4u;
  for (unsigned turn = 0u; turn < t4; turn++) {
    a += b;
  }
  y[i + 3u] = a;
}

}  // namespace spate
