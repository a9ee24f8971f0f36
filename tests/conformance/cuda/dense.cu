// Kernels as people write them, with host code that needs headers which aren't there.
#include <cuda_runtime.h>
#include <cfloat>
#include <cstdio>
#include <iostream>
#include <vector>

#define TILE 8
#define CEIL_DIV(a, b) (((a) + (b) - 1) / (b))
#define FLOAT4(x) (reinterpret_cast<float4*>(&(x))[0])

__global__ void saxpy(size_t n, float a, const float* __restrict__ x, const float* bias, float* y) {
  for (size_t i = blockIdx.x * (size_t)blockDim.x + threadIdx.x; i < n; i += (size_t)gridDim.x * blockDim.x) {
    y[i] = a * __ldg(x + i) + y[i] + (bias != NULL ? bias[i] : 0.f);
  }
}

__global__ void transpose(float* out, const float* in, int width, int height) {
  __shared__ float tile[TILE][TILE + 1];
  int x = blockIdx.x * TILE + threadIdx.x, y = blockIdx.y * TILE + threadIdx.y;
  if (x < width && y < height) tile[threadIdx.y][threadIdx.x] = in[y * width + x];
  __syncthreads();
  x = blockIdx.y * TILE + threadIdx.x;
  y = blockIdx.x * TILE + threadIdx.y;
  if (x < height && y < width) out[y * height + x] = tile[threadIdx.x][threadIdx.y];
}

// Sizes are multiples of the block's. Each thread keeps 4 x 4 results, and the tiles are double-buffered.
template <int BM, int BN, int BK>
__global__ void __launch_bounds__(BM * BN / 16) sgemm(int N, int K, float* A, float* B, float* C) {
  __shared__ __align__(16) float As[2][BK][BM], Bs[2][BK][BN];
  const int row = threadIdx.x / (BN / 4) * 4, col = threadIdx.x % (BN / 4) * 4;
  A += blockIdx.y * BM * K;
  B += blockIdx.x * BN;
  C += blockIdx.y * BM * N + blockIdx.x * BN;
  float acc[4][4] = {{0.0f}}, a[4], b[4];
  for (int k0 = 0, stage = 0; k0 < K; k0 += BK, stage ^= 1, A += BK, B += BK * N) {
    for (int i = threadIdx.x * 4; i < BM * BK; i += blockDim.x * 4) {
      float4 v = *reinterpret_cast<const float4*>(&A[i / BK * K + i % BK]);
      for (int j = 0; j < 4; j++) As[stage][i % BK + j][i / BK] = (&v.x)[j];
    }
    for (int i = threadIdx.x * 4; i < BK * BN; i += blockDim.x * 4) {
      FLOAT4(Bs[stage][i / BN][i % BN]) = FLOAT4(B[i / BN * N + i % BN]);
    }
    __syncthreads();
#pragma unroll
    for (int k = 0; k < BK; ++k) {
      FLOAT4(a[0]) = FLOAT4(As[stage][k][row]);
      FLOAT4(b[0]) = FLOAT4(Bs[stage][k][col]);
#pragma unroll
      for (int i = 0; i < 16; ++i) acc[i / 4][i % 4] = fmaf(a[i / 4], b[i % 4], acc[i / 4][i % 4]);
    }
  }
  for (int i = 0; i < 4; ++i) FLOAT4(C[(row + i) * N + col]) = make_float4(acc[i][0], acc[i][1], acc[i][2], acc[i][3]);
}
template __global__ void sgemm<16, 32, 8>(int, int, float*, float*, float*);

// An inclusive scan of one block, between two halves of dynamic shared memory.
__global__ void scan(int* data, unsigned char* is_odd) {
  extern __shared__ char memory[];
  int* from = reinterpret_cast<int*>(memory);
  int* to = reinterpret_cast<int*>(memory + blockDim.x * sizeof(int));
  const unsigned t = threadIdx.x;
  from[t] = data[t];
  __syncthreads();
  for (unsigned step = 1; step < blockDim.x; step <<= 1) {
    to[t] = from[t] + (t >= step ? from[t - step] : 0);
    __syncthreads();
    std::swap(from, to);
  }
  data[t] = from[t];
  is_odd[t] = from[t] & 1;
}

__device__ unsigned int total_count;

__global__ void histogram(const unsigned char* bytes, int n, unsigned int* bins) {
  __shared__ unsigned int local[16];
  if (threadIdx.x < 16) local[threadIdx.x] = 0;
  __syncthreads();
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x * gridDim.x) atomicAdd(&local[bytes[i] >> 4], 1);
  __syncthreads();
  if (threadIdx.x < 16) {
    atomicAdd(bins + threadIdx.x, local[threadIdx.x]);
    atomicAdd(&total_count, local[threadIdx.x]);
  }
}

__device__ float atomicMaxFloat(float* address, float value) {
  return value >= 0 ? __int_as_float(atomicMax((int*)address, __float_as_int(value)))
                    : __uint_as_float(atomicMin((unsigned int*)address, __float_as_uint(value)));
}

// results: the largest, the largest of the negative ones, and the sum.
__global__ void extremes(const float* x, float* results, unsigned* ticket) {
  const float v = x[threadIdx.x];
  atomicMaxFloat(&results[0], v);
  if (v < 0) atomicMaxFloat(&results[1], v);
  atomicAdd(&results[2], v);
  atomicInc(ticket, 9);
}

__constant__ float taps[5];
struct Image {
  const float* pixels;
  int2 size;
  __device__ float at(int x, int y) const { return pixels[min(max(y, 0), size.y - 1) * size.x + min(max(x, 0), size.x - 1)]; }
};

__global__ void blur(Image image, float* out, bool vertical) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= image.size.x || y >= image.size.y) return;
  float sum = 0.0;
  for (int i = -2; i <= 2; i++) sum += taps[i + 2] * (vertical ? image.at(x, y + i) : image.at(x + i, y));
  out[y * image.size.x + x] = sum;
}

struct Particle {
  float3 position;
  int id;
  float3 velocity;
};
inline __host__ __device__ float3 operator*(float3 a, float s) { return make_float3(a.x * s, a.y * s, a.z * s); }
inline __host__ __device__ void operator+=(float3& a, float3 b) { a.x += b.x; a.y += b.y; a.z += b.z; }

__global__ void advance(Particle* particles, const float3* forces, float dt) {
  Particle p = particles[threadIdx.x];
  p.velocity += forces[p.id] * dt;
  p.position += p.velocity * dt;
  particles[threadIdx.x] = p;
}

int main() {
  std::vector<float> host(1 << 20, 1.f);
  float *a, *b, *c;
  int* numbers;
  unsigned* counts;
  unsigned char* bytes;
  cudaMalloc(&a, host.size() * sizeof(float));
  int n = host.size(), threads = 64;
  dim3 block(TILE, TILE), grid(CEIL_DIV(n, block.x), CEIL_DIV(n, block.y));
  saxpy<<<CEIL_DIV(n, threads), threads>>>(n, 2.f, a, nullptr, b);
  transpose<<<grid, block>>>(a, b, n, n);
  sgemm<16, 32, 8><<<grid, 16 * 32 / 16>>>(n, n, a, b, c);
  scan<<<1, threads, 2 * threads * sizeof(int)>>>(numbers, bytes);
  histogram<<<4, threads / 2>>>(bytes, n, counts);
  extremes<<<1, threads>>>(a, b, counts);
  blur<<<grid, dim3(4, 2)>>>({a, {n, n}}, b, true);
  advance<<<1, 5>>>(nullptr, nullptr, 1);
  std::cout << cudaGetErrorString(cudaDeviceSynchronize()) << std::endl;
}
