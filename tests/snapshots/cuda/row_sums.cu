// general/row_sums/generic/u32, compiled by Spate.

namespace spate {

struct vec3u { unsigned x, y, z; };

__device__ __forceinline__ vec3u global_id() { return {blockIdx.x * 64u + threadIdx.x, blockIdx.y, blockIdx.z}; }

__device__ __forceinline__ unsigned subgroup_add(unsigned a) {
  #if __CUDA_ARCH__ >= 800
  return __reduce_add_sync(0xffffffffu, a);
  #else
  #pragma unroll
  for (int distance = 16; distance > 0; distance /= 2) a = a + __shfl_xor_sync(0xffffffffu, a, distance);
  return a;
  #endif
}

__device__ __forceinline__ unsigned subgroup_max(unsigned a) {
  #if __CUDA_ARCH__ >= 800
  return __reduce_max_sync(0xffffffffu, a);
  #else
  #pragma unroll
  for (int distance = 16; distance > 0; distance /= 2) a = max(a, __shfl_xor_sync(0xffffffffu, a, distance));
  return a;
  #endif
}

__device__ __forceinline__ unsigned subgroup_max(unsigned a, unsigned b) {
  #if __CUDA_ARCH__ >= 800
  return __reduce_max_sync(b, a);
  #else
  if (b == 0xffffffffu) return subgroup_max(a);
  unsigned total = __shfl_sync(b, a, __ffs(b) - 1);
  for (unsigned rest = b & (b - 1); rest != 0; rest &= rest - 1) {
    const unsigned from = __ffs(rest) - 1;
    const unsigned next = __shfl_sync(b, a, from);
    total = max(total, next);
  }
  return total;
  #endif
}

extern "C" __global__ void __launch_bounds__(64, 1) row_sums_kernel(
    const unsigned* x,
    unsigned* y,
    unsigned count) {
  const unsigned row = blockIdx.x * 64u + threadIdx.x / 32u;
  if (threadIdx.x / 32u > count) {
    return;
  }
  const unsigned t = x[global_id().x];
  unsigned sum = subgroup_add(t);
  const bool t1 = threadIdx.x % 32u % 2u == 0u;
  const unsigned lanes = __ballot_sync(0xffffffffu, t1);
  if (t1) {
    const unsigned t2 = x[threadIdx.x % 32u];
    sum += subgroup_max(t2, lanes);
  }
  if (threadIdx.x % 32u == 0u) {
    y[row] = sum;
  }
}

}  // namespace spate
