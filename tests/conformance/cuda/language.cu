#include "language.cuh"

// A row of results for each pair of numbers.
__global__ void all_cases(int* results) {
  const int a = int(blockIdx.x) - 40, b = int(threadIdx.x) - 40;
#define COUNT(name) +1
  results += (blockIdx.x * blockDim.x + threadIdx.x) * (LANGUAGE_CASES(COUNT));
#define RUN(name) *results++ = language::name(a, b);
  LANGUAGE_CASES(RUN)
}

void launch(int* results) { all_cases<<<81, 81>>>(results); }
