// general/control_flow/generic/u32, compiled by Spate.

namespace spate {

struct vec3u { unsigned x, y, z; };

__device__ __forceinline__ vec3u global_id() { return {blockIdx.x * 64u + threadIdx.x, blockIdx.y, blockIdx.z}; }

__device__ __forceinline__ unsigned first_odd(unsigned from, const unsigned* x) {
  unsigned i = from;
  while (true) {
    if ((x[i] & 1u) == 1u) {
      return i;
    }
    i++;
  }
  return 0u;
}

extern "C" __global__ void __launch_bounds__(64, 1) control_flow_kernel(
    const unsigned* x,
    unsigned* y,
    unsigned count) {
  const unsigned i = global_id().x;
  unsigned total = 0u;
  const unsigned t = count * 2u;
  for (unsigned turn = 0u; turn < t; turn++) {
    if (turn == 1u) {
      continue;
    }
    if (x[turn] % 3u == 0u) {
      total += turn;
    } else if (x[turn] % 3u == 1u && (i < 9u || x[i - 9u] > 1000000000u)) {
      total ^= x[i] >> 4u;
    } else {
      total = total * 3u + 1u;
    }
  }
  unsigned rest = x[i];
  while (rest > 0u && x[rest % 64u] % 8u != 0u) {
    rest /= 7u;
  }
  const unsigned before = i > 0u ? x[i - 1u] : 0u;
  y[i] = total + rest + before + first_odd(i, x);
}

}  // namespace spate
