// What nvcc gives every source. A function with no body names the IR's operation that it stands for.
#pragma once

#define __CUDACC__ 1
#define __SPATE__ 1
#define __global__ __attribute__((__global__))
#define __device__ __attribute__((device))
#define __host__ __attribute__((host))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __managed__ __device__
#define __forceinline__ inline
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __launch_bounds__(...)
#define __grid_constant__

#define __SPATE_OP(name) __attribute__((annotate("spate.op=" name)))
#define __SPATE_EXACT(name) __attribute__((annotate("spate.exact=" name)))
#define __SPATE_REFUSE(reason) __attribute__((annotate("spate.refuse=" reason)))

#include <spate/standard.h>
#include <spate/vectors.h>

extern const __device__ uint3 threadIdx __SPATE_OP("local_id");
extern const __device__ uint3 blockIdx __SPATE_OP("group_id");
extern const __device__ dim3 blockDim __SPATE_OP("workgroup_size");
extern const __device__ dim3 gridDim __SPATE_OP("group_count");
constexpr int warpSize = 32;

// Enough of the host's side for a launch to parse.
enum cudaError { cudaSuccess, cudaErrorInvalidValue };
typedef cudaError cudaError_t;
typedef struct CUstream_st* cudaStream_t;
extern "C" int cudaConfigureCall(dim3 grid, dim3 block, size_t shared_bytes = 0, cudaStream_t stream = 0);
extern "C" int __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes = 0, cudaStream_t stream = 0);

#include <spate/integers.h>
#include <spate/math.h>
#include <spate/memory.h>
#include <spate/warps.h>
