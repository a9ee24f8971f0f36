// A block, and its tiles of up to a warp.
#pragma once

namespace cooperative_groups {

struct thread_block {
  static __device__ void sync() { __syncthreads(); }
  static __device__ unsigned thread_rank() { return __spate::local_index(); }
  static __device__ unsigned num_threads() { return blockDim.x * blockDim.y * blockDim.z; }
  static __device__ unsigned size() { return num_threads(); }
  static __device__ dim3 group_index() { return blockIdx; }
  static __device__ dim3 thread_index() { return threadIdx; }
  static __device__ dim3 group_dim() { return blockDim; }
};

template <unsigned Size, class Parent = void>
struct thread_block_tile {
  static_assert(Size <= 32 && (Size & (Size - 1)) == 0, "a tile has 1, 2, 4, 8, 16 or 32 threads");

  static __device__ void sync() { __syncwarp(); }
  static __device__ unsigned thread_rank() { return thread_block::thread_rank() % Size; }
  static __device__ unsigned meta_group_rank() { return thread_block::thread_rank() / Size; }
  static __device__ unsigned meta_group_size() { return (thread_block::size() + Size - 1) / Size; }
  static constexpr unsigned num_threads() { return Size; }
  static constexpr unsigned size() { return Size; }

  template <class T>
  static __device__ T shfl(T value, int from) { return __shfl_sync(~0u, value, from, Size); }
  template <class T>
  static __device__ T shfl_up(T value, unsigned delta) { return __shfl_up_sync(~0u, value, delta, Size); }
  template <class T>
  static __device__ T shfl_down(T value, unsigned delta) { return __shfl_down_sync(~0u, value, delta, Size); }
  template <class T>
  static __device__ T shfl_xor(T value, unsigned bits) { return __shfl_xor_sync(~0u, value, bits, Size); }
  static __device__ unsigned ballot(int vote) {
    return __ballot_sync(~0u, vote) >> (Size == 32 ? 0 : __spate::lane() & -Size) & (~0u >> (32 - Size));
  }
  static __device__ int any(int vote) { return ballot(vote) != 0; }
  static __device__ int all(int vote) { return ballot(!vote) == 0; }
};

__device__ inline thread_block this_thread_block() { return {}; }
__device__ thread_block this_grid() __SPATE_REFUSE(": nothing orders two blocks on other GPUs, so use a second kernel");
template <unsigned Size>
__device__ thread_block_tile<Size> tiled_partition(const thread_block&) { return {}; }
template <class Group>
__device__ void sync(const Group& group) { group.sync(); }

}  // namespace cooperative_groups
