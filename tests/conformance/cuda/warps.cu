// Kernels that count on warps of 32, and on 16-bit floats.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <torch/extension.h>

namespace cg = cooperative_groups;
constexpr unsigned kFull = 0xffffffff;

template <typename T>
__inline__ __device__ T warpReduceSum(T value) {
  for (int offset = warpSize / 2; offset > 0; offset /= 2) value += __shfl_down_sync(kFull, value, offset);
  return value;
}

template <typename T>
__inline__ __device__ T blockReduceSum(T value) {
  static __shared__ T shared[32];
  int tid = threadIdx.x;
  int lane = tid % warpSize, warp = tid / warpSize;
  value = warpReduceSum(value);
  if (lane == 0) shared[warp] = value;
  __syncthreads();
  value = (tid < blockDim.x / warpSize) ? shared[lane] : T(0);
  if (warp == 0) value = warpReduceSum(value);
  return value;
}

template <typename T>
[[clang::annotate("domain=ml")]] __global__ void rms_norm(T* out, const T* in, const float epsilon, const int width) {
  __shared__ float scale;
  float squares = 0.0f;
  for (int i = threadIdx.x; i < width; i += blockDim.x) {
    const float x = (float)in[blockIdx.x * width + i];
    squares += x * x;
  }
  squares = blockReduceSum<float>(squares);
  if (threadIdx.x == 0) scale = rsqrtf(squares / width + epsilon);
  __syncthreads();
  for (int i = threadIdx.x; i < width; i += blockDim.x) out[blockIdx.x * width + i] = (T)((float)in[blockIdx.x * width + i] * scale);
}
#define INSTANTIATE(T) template __global__ void rms_norm<T>(T*, const T*, float, int);
INSTANTIATE(float)
INSTANTIATE(__half)
INSTANTIATE(__nv_bfloat16)

__global__ void softmax(float* out, const float* in, int rows, int columns) {
  cg::thread_block block = cg::this_thread_block();
  cg::thread_block_tile<32> warp = cg::tiled_partition<32>(block);
  const int row = blockIdx.x * warp.meta_group_size() + warp.meta_group_rank();
  if (row >= rows) return;
  const float* x = in + row * columns;
  float largest = -INFINITY, sum = 0.0f;
  for (int i = warp.thread_rank(); i < columns; i += warp.size()) largest = fmaxf(largest, x[i]);
  largest = cg::reduce(warp, largest, cg::greater<float>{});
  for (int i = warp.thread_rank(); i < columns; i += warp.size()) sum += __expf(x[i] - largest);
  sum = cg::reduce(warp, sum, cg::plus<float>{});
  for (int i = warp.thread_rank(); i < columns; i += warp.size()) __stcs(out + row * columns + i, expf(x[i] - largest) / sum);
}

// A tree in shared memory, whose last levels one warp does alone.
__global__ void tree_sum(const int* in, int* out) {
  __shared__ int sums[64];
  const unsigned tid = threadIdx.x;
  sums[tid] = in[blockIdx.x * 64 + tid];
  __syncthreads();
  if (tid < 32) {
    for (int distance = 32; distance > 0; distance >>= 1) {
      const int sum = sums[tid] + sums[tid + distance];
      __syncwarp();
      sums[tid] = sum;
      __syncwarp();
    }
  }
  if (tid == 0) out[blockIdx.x] = sums[0];
}

// A warp for each row.
__global__ void row_sums(const int* in, int* out, int rows) {
  const int thread = blockIdx.x * blockDim.x + threadIdx.x;
  const int row = thread / warpSize;
  if (row >= rows) return;
  const int sum = warpReduceSum(in[thread]);
  if (thread % warpSize == 0) out[row] = sum;
}

__global__ void lanes(const int* in, int* out) {
  const int v = in[threadIdx.x];
  out += threadIdx.x * 12;
  out[0] = __shfl_sync(kFull, v, 37);
  out[1] = __shfl_sync(kFull, v, 3, 8);
  out[2] = __shfl_up_sync(kFull, v, 3, 16);
  out[3] = __shfl_down_sync(kFull, v, 3, 8);
  out[4] = __shfl_xor_sync(kFull, v, 5);
  out[5] = __shfl_xor_sync(kFull, v, 9, 8);
  out[6] = __shfl_xor_sync(kFull, (long long)v << 32, 1) >> 32;
  out[7] = __ballot_sync(kFull, v & 1);
  out[8] = __any_sync(kFull, v == in[40]) + 2 * __all_sync(kFull, v != in[40]);
  out[9] = __reduce_max_sync(kFull, v);
  out[10] = __syncthreads_count(v > 0);
  out[11] = __popc(__activemask());
}

// Eight halves at a time, through a 16-byte vector.
__global__ void scale_add(const half* x, half* y, float factor) {
  const half2 factors = __float2half2_rn(factor);
  uint4 packed = reinterpret_cast<const uint4*>(x)[threadIdx.x];
  half2* pairs = reinterpret_cast<half2*>(&packed);
  half2* sums = reinterpret_cast<half2*>(y) + 4 * threadIdx.x;
#pragma unroll
  for (int i = 0; i < 4; i++) pairs[i] = __hfma2(pairs[i], factors, sums[i]);
  *reinterpret_cast<uint4*>(sums) = packed;
}

struct block_q8 {
  half scale;
  int8_t values[6];
};

__global__ void dequantize(const void* __restrict__ blocks, __nv_bfloat16* y) {
  const block_q8* block = (const block_q8*)blocks + threadIdx.x / 6;
  y[threadIdx.x] = __float2bfloat16(__half2float(block->scale) * block->values[threadIdx.x % 6]);
}

torch::Tensor forward(torch::Tensor x) {
  auto y = torch::empty_like(x);
  const int rows = x.size(0);
  const int threads = 64;
  AT_DISPATCH_FLOATING_TYPES(x.scalar_type(), "rms_norm", [&] {
    rms_norm<<<rows, threads>>>(y.data(), x.data(), 1e-5f, x.size(1));
  });
  softmax<<<(rows + 1) / 2, threads>>>(y.data_ptr<float>(), x.data_ptr<float>(), rows, x.size(1));
  return y;
}

void others(int* numbers, half* halves, __nv_bfloat16* out) {
  tree_sum<<<3, 64>>>(numbers, numbers);
  row_sums<<<2, 64>>>(numbers, numbers, 3);
  lanes<<<1, 64>>>(numbers, numbers);
  scale_add<<<1, 4>>>(halves, halves, 2);
  dequantize<<<1, 12>>>(halves, out);
}
