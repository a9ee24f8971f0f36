// general/halves/generic/f16, compiled by Spate.

namespace spate {

struct half { unsigned short bits; };

struct alignas(8) vec4h { half x, y, z, w; };

struct vec3u { unsigned x, y, z; };

__device__ __forceinline__ vec3u global_id() { return {blockIdx.x * 32u + threadIdx.x, blockIdx.y, blockIdx.z}; }

struct alignas(4) vec2h { half x, y; };

template <class To, class From>
__device__ __forceinline__ To bit_cast(From from) {
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

__device__ __forceinline__ vec2h operator*(vec2h a, vec2h b) {
  unsigned result;
  asm("mul.f16x2 %0, %1, %2;" : "=r"(result) : "r"(bit_cast<unsigned>(a)), "r"(bit_cast<unsigned>(b)));
  return bit_cast<vec2h>(result);
}

__device__ __forceinline__ vec4h operator*(vec4h a, vec4h b) {
  const vec2h low = vec2h{a.x, a.y} * vec2h{b.x, b.y}, high = vec2h{a.z, a.w} * vec2h{b.z, b.w};
  return {low.x, low.y, high.x, high.y};
}

__device__ __forceinline__ float to_float(half a) {
  float result;
  asm("cvt.f32.f16 %0, %1;" : "=f"(result) : "h"(a.bits));
  return result;
}

__device__ __forceinline__ half to_half(float a) {
  half result;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(result.bits) : "f"(a));
  return result;
}

__device__ __forceinline__ half abs_half(half a) { return to_half(fabsf(to_float(a))); }

__device__ __forceinline__ half operator*(half a, half b) {
  half result;
  asm("mul.f16 %0, %1, %2;" : "=h"(result.bits) : "h"(a.bits), "h"(b.bits));
  return result;
}

__device__ __forceinline__ half operator+(half a, half b) {
  half result;
  asm("add.f16 %0, %1, %2;" : "=h"(result.bits) : "h"(a.bits), "h"(b.bits));
  return result;
}

extern "C" __global__ void __launch_bounds__(32, 1) halves_kernel(
    const vec4h* x,
    const unsigned* packed,
    half* y) {
  const unsigned i = global_id().x;
  const vec4h product = x[i] * x[i + 1u];
  const vec2h scales = bit_cast<vec2h>(packed[i] & 0x3bff3bffu);
  y[i] = abs_half(product.x) + product.w * half{0x2e66 /* 0.1 */} + scales.y;
}

}  // namespace spate
