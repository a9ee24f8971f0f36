#pragma once

#include <cooperative_groups.h>

namespace cooperative_groups {

#define __SPATE_COMBINER(name, combined)                    \
  template <class T>                                        \
  struct name {                                             \
    __device__ T operator()(T a, T b) const { return combined; } \
  };
__SPATE_COMBINER(plus, a + b)
__SPATE_COMBINER(less, b < a ? b : a)
__SPATE_COMBINER(greater, a < b ? b : a)
__SPATE_COMBINER(bit_and, a & b)
__SPATE_COMBINER(bit_or, a | b)
__SPATE_COMBINER(bit_xor, a ^ b)

template <unsigned Size, class T, class Combine>
__device__ T reduce(const thread_block_tile<Size>& tile, T value, Combine combine) {
#pragma unroll
  for (unsigned bits = Size / 2; bits > 0; bits /= 2) value = combine(value, tile.shfl_xor(value, bits));
  return value;
}

}  // namespace cooperative_groups
