// general/shared_trip_count/generic/u32, compiled by Spate.

namespace spate {

template <class T, unsigned N>
struct array {
  T elements[N];
  __device__ __forceinline__ T& operator[](unsigned i) { return elements[i]; }
  __device__ __forceinline__ const T& operator[](unsigned i) const { return elements[i]; }
};

struct vec3u { unsigned x, y, z; };

__device__ __forceinline__ vec3u global_id() { return {blockIdx.x * 64u + threadIdx.x, blockIdx.y, blockIdx.z}; }

extern "C" __global__ void __launch_bounds__(64, 1) shared_trip_count_kernel(
    const unsigned* x,
    unsigned* y) {
  __shared__ __align__(16) array<unsigned, 1> turns;
  __shared__ __align__(16) array<unsigned, 64> ring;
  const unsigned i = threadIdx.x;
  if (i == 0u) {
    turns[0] = x[blockIdx.x] % 3u + 1u;
  }
  __syncthreads();
  unsigned token = x[i];
  const unsigned t = turns[0];
  for (unsigned turn = 0u; turn < t; turn++) {
    ring[i] = token;
    __syncthreads();
    token = ring[(i + 1u) % 64u];
    __syncthreads();
  }
  y[global_id().x] = token;
}

}  // namespace spate
