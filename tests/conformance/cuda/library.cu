#include "library.cuh"

__global__ void of_floats(const float* operands, float* results) {
  int at = threadIdx.x, exponent;
  float whole;
#define RUN(computed, ...)      \
  {                             \
    const float x = operands[at]; \
    results[at] = computed;     \
    at += blockDim.x;           \
  }
  FLOAT_FUNCTIONS(RUN)
}

__global__ void of_integers(const uint2* operands, unsigned* results) {
  const auto [a, b] = operands[threadIdx.x];
  int row = 0;
#define STORE(computed, ...) results[row++ * blockDim.x + threadIdx.x] = computed;
  INTEGER_FUNCTIONS(STORE)
}

void launch() {
  of_floats<<<1, 129>>>(nullptr, nullptr);
  of_integers<<<1, 64>>>(nullptr, nullptr);
}
