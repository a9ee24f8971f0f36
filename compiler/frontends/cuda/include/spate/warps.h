// Where threads meet. The lanes that reach an operation take part in it, and a mask only picks among them.
#pragma once

__device__ void __syncthreads() __SPATE_OP("barrier");
__device__ void __syncwarp(unsigned mask = ~0u) __SPATE_OP("warp_barrier");

namespace __spate {

__device__ unsigned local_index() __SPATE_OP("local_index");
__device__ uint4 ballot(bool) __SPATE_OP("subgroup_ballot");
__device__ inline unsigned lane() { return local_index() & 31; }

// By lane, or by the bits in which that differs from the caller's.
template <bool Xor, class T>
  requires(!Xor)
__device__ T shuffle_word(T, unsigned) __SPATE_OP("subgroup_shuffle");
template <bool Xor, class T>
  requires Xor
__device__ T shuffle_word(T, unsigned) __SPATE_OP("subgroup_shuffle_xor");

template <bool Xor, class T>
__device__ T shuffle(T value, unsigned from) {
  if constexpr (sizeof(T) > 4) {
    struct Words {
      unsigned each[sizeof(T) / 4];
    } words = __builtin_bit_cast(Words, value);
#pragma unroll
    for (unsigned i = 0; i < sizeof(T) / 4; ++i) words.each[i] = shuffle_word<Xor>(words.each[i], from);
    value = __builtin_bit_cast(T, words);
  } else if constexpr (std::is_integral_v<T>) {
    value = T(shuffle_word<Xor>(+value, from));
  } else if constexpr (sizeof(T) < 4 || std::is_same_v<T, float>) {
    value = T(shuffle_word<Xor>(float(value), from));
  } else {
    value = __builtin_bit_cast(T, shuffle_word<Xor>(__builtin_bit_cast(unsigned, value), from));
  }
  return value;
}

template <class T, class Combine>
__device__ T reduce_lanes(unsigned mask, T value, Combine combine) {
  T total = shuffle<false>(value, __ffs(mask) - 1);
  for (mask &= mask - 1; mask != 0; mask &= mask - 1) total = combine(total, shuffle<false>(value, __ffs(mask) - 1));
  return total;
}

template <class T>
__device__ T warp_add(T) __SPATE_OP("subgroup_add");
template <class T>
__device__ T warp_min(T) __SPATE_OP("subgroup_min");
template <class T>
__device__ T warp_max(T) __SPATE_OP("subgroup_max");

}  // namespace __spate

template <class T>
__device__ T __shfl_sync(unsigned, T value, int from, int width = warpSize) {
  return __spate::shuffle<false>(value, (width == 32 ? 0 : __spate::lane() & -width) | (from & (width - 1)));
}
template <class T>
__device__ T __shfl_up_sync(unsigned, T value, unsigned delta, int width = warpSize) {
  const unsigned lane = __spate::lane();
  return __spate::shuffle<false>(value, (lane & (width - 1)) >= (delta & 31) ? lane - (delta & 31) : lane);
}
template <class T>
__device__ T __shfl_down_sync(unsigned, T value, unsigned delta, int width = warpSize) {
  const unsigned lane = __spate::lane();
  return __spate::shuffle<false>(value, (lane & (width - 1)) + (delta & 31) < width ? lane + (delta & 31) : lane);
}
// A lane may read from an earlier group of `width`, but not from a later one.
template <class T>
__device__ T __shfl_xor_sync(unsigned, T value, int bits, int width = warpSize) {
  const unsigned lane = __spate::lane();
  const unsigned within = (lane ^ (bits & 31)) <= (lane | (width - 1)) ? bits & 31 : 0;
  return width == 32 ? __spate::shuffle<true>(value, bits & 31) : __spate::shuffle<false>(value, lane ^ within);
}

__device__ inline unsigned __activemask() { return __spate::ballot(true).x; }
__device__ inline unsigned __ballot_sync(unsigned mask, int vote) { return __spate::ballot(vote).x & mask; }
__device__ inline int __any_sync(unsigned mask, int vote) { return __ballot_sync(mask, vote) != 0; }
__device__ inline int __all_sync(unsigned mask, int vote) { return __ballot_sync(mask, !vote) == 0; }

#define __SPATE_REDUCE(name, T, combined)                                                                   \
  __device__ inline T __reduce_##name##_sync(unsigned mask, T value) {                                      \
    return mask == ~0u ? __spate::warp_##name(value)                                                        \
                       : __spate::reduce_lanes(mask, value, [](T a, T b) { return combined; });             \
  }
__SPATE_REDUCE(add, int, a + b)
__SPATE_REDUCE(add, unsigned, a + b)
__SPATE_REDUCE(min, int, min(a, b))
__SPATE_REDUCE(min, unsigned, min(a, b))
__SPATE_REDUCE(max, int, max(a, b))
__SPATE_REDUCE(max, unsigned, max(a, b))

__device__ inline int __syncthreads_count(int vote) {
  __shared__ int votes;
  if (__spate::local_index() == 0) votes = 0;
  __syncthreads();
  if (vote) atomicAdd(&votes, 1);
  __syncthreads();
  const int count = votes;
  __syncthreads();
  return count;
}
__device__ inline int __syncthreads_or(int vote) { return __syncthreads_count(vote) != 0; }
__device__ inline int __syncthreads_and(int vote) { return __syncthreads_count(!vote) == 0; }
