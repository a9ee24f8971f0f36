// general/histogram/generic/u32, compiled by Spate.

namespace spate {

template <class T, unsigned N>
struct array {
  T elements[N];
  __device__ __forceinline__ T& operator[](unsigned i) { return elements[i]; }
  __device__ __forceinline__ const T& operator[](unsigned i) const { return elements[i]; }
};

struct vec3u { unsigned x, y, z; };

__device__ __forceinline__ vec3u global_id() { return {blockIdx.x * 64u + threadIdx.x, blockIdx.y, blockIdx.z}; }

__device__ __forceinline__ int wrapping_negate(int a) { return int(0u - unsigned(a)); }

extern "C" __global__ void __launch_bounds__(64, 1) histogram_kernel(
    const unsigned* x,
    unsigned* y,
    int* total) {
  __shared__ __align__(16) array<unsigned, 8> bins;
  const unsigned i = threadIdx.x;
  if (i < 8u) {
    bins[i] = 0u;
  }
  __syncthreads();
  atomicAdd(&bins[x[global_id().x] % 8u], 1u);
  __syncthreads();
  if (i < 8u) {
    const unsigned t = atomicCAS(&bins[i], 8u, 100u);
    y[blockIdx.x * 8u + i] = t + bins[i];
    atomicMax(&total[0], wrapping_negate(int(bins[i])));
  }
}

}  // namespace spate
