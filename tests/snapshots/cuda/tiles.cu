// general/tiles/generic/f32, compiled by Spate.

namespace spate {

struct alignas(16) vec4f {
  float x, y, z, w;
  __device__ __forceinline__ float& operator[](unsigned i) { return reinterpret_cast<float*>(this)[i]; }
  __device__ __forceinline__ float operator[](unsigned i) const { return reinterpret_cast<const float*>(this)[i]; }
};

template <class T, unsigned N>
struct array {
  T elements[N];
  __device__ __forceinline__ T& operator[](unsigned i) { return elements[i]; }
  __device__ __forceinline__ const T& operator[](unsigned i) const { return elements[i]; }
};

template <class To, class From>
__device__ __forceinline__ To bit_cast(From from) {
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

__device__ __forceinline__ unsigned local_index() { return threadIdx.y * 8u + threadIdx.x; }

__device__ __forceinline__ vec4f operator*(vec4f a, float b) { return {a.x * b, a.y * b, a.z * b, a.w * b}; }

__device__ __forceinline__ vec4f operator+(vec4f a, vec4f b) { return {a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w}; }

__device__ __forceinline__ vec4f max_vec4f(vec4f a, vec4f b) {
  return {fmaxf(a.x, b.x), fmaxf(a.y, b.y), fmaxf(a.z, b.z), fmaxf(a.w, b.w)};
}

__device__ __forceinline__ vec4f mirrored(unsigned i, array<vec4f, 32>& tile) {
  return tile[31u - i];
}

extern "C" __global__ void __launch_bounds__(32, 1) tiles_kernel(
    const vec4f* x,
    vec4f* y,
    float scale,
    array<float, 4> shift_parts) {
  const vec4f shift = bit_cast<vec4f>(shift_parts);
  __shared__ __align__(16) array<vec4f, 32> tile;
  const unsigned i = local_index();
  const unsigned base = blockIdx.x * 32u;
  tile[i] = x[base + i] * scale + shift;
  __syncthreads();
  vec4f sum = {};
  for (unsigned lane = 0u; lane < 4u; lane++) {
    sum[lane] += max_vec4f(mirrored(i, tile), tile[i])[3u - lane];
  }
  y[base + threadIdx.y * 8u + threadIdx.x] = sum;
}

}  // namespace spate
