#include "spate/kernels/linear/linear.hpp"

#include <cmath>

#include "frame/benchmark.hpp"

namespace spate::bench {
namespace {

kernels::ProductShape shape_of(const Case& c) { return {c.size("m", 1), c.size("n"), c.size("k")}; }

/// Sums of such weights and numbers from [-1, 1) are near 1.
Tensor weights(Case& c, const kernels::ProductShape& shape) {
  const double bound = 3 / std::sqrt(shape.k);
  return c.random(c.scalar(), uint64_t{shape.n} * shape.k, -bound, bound);
}

/// Element `index` of a · b + bias.
Reference product(const Tensor& a, const Tensor& b, const Tensor& bias, kernels::ProductShape shape, bool transposed) {
  return [=](uint64_t index) {
    const uint64_t row = index / shape.n;
    const uint64_t column = index % shape.n;
    double sum = bias ? bias[column] : 0;
    for (uint64_t k = 0; k < shape.k; ++k)
      sum += a[(row * shape.k) + k] * b[transposed ? (column * shape.k) + k : (k * shape.n) + column];
    return sum;
  };
}

Tolerance tolerance_of(Scalar scalar) {
  if (scalar == Scalar::F32) return {.absolute = 3e-5, .relative = 1e-5};
  return {.absolute = 2e-4, .relative = scalar == Scalar::F16 ? 0x1p-10 : 0x1p-7};
}

void prepare_matmul(Case& c) {
  const kernels::ProductShape shape = shape_of(c);
  const bool transposed = c.size("transposed", 1) != 0;
  const Tensor a = c.random(c.scalar(), uint64_t{shape.m} * shape.k);
  const Tensor b = weights(c, shape);
  const Tensor bias = c.size("bias", 0) != 0 ? c.random(c.scalar(), shape.n) : Tensor();
  const Tensor y = c.output(c.scalar(), uint64_t{shape.m} * shape.n);
  c.flops = 2.0 * shape.m * shape.n * shape.k;
  c.record = [=](const Launch& launch) {
    kernels::matmul(launch, {.a = a, .b = b, .y = y, .shape = shape, .b_transposed = transposed, .bias = bias});
  };
  c.expect(y, product(a, b, bias, shape, transposed), tolerance_of(c.scalar()));
}

void prepare_matvec(Case& c) {
  const kernels::ProductShape shape{.n = c.size("n"), .k = c.size("k")};
  const Tensor x = c.random(c.scalar(), shape.k);
  const Tensor matrix = weights(c, shape);
  const Tensor y = c.output(c.scalar(), shape.n);
  c.flops = 2.0 * shape.n * shape.k;
  c.record = [=](const Launch& launch) {
    kernels::matvec(launch, {.weights = matrix, .x = x, .y = y, .rows = shape.n, .columns = shape.k});
  };
  c.expect(y, product(x, matrix, {}, shape, true), tolerance_of(c.scalar()));
}

void prepare_swiglu(Case& c) {
  const kernels::ProductShape shape = shape_of(c);
  const Tensor x = c.random(c.scalar(), uint64_t{shape.m} * shape.k);
  const Tensor gate = weights(c, shape);
  const Tensor up = weights(c, shape);
  const Tensor gate_bias = c.random(c.scalar(), shape.n);
  const Tensor up_bias = c.random(c.scalar(), shape.n);
  const Tensor y = c.output(c.scalar(), uint64_t{shape.m} * shape.n);
  c.flops = 4.0 * shape.m * shape.n * shape.k;
  c.record = [=](const Launch& launch) {
    kernels::swiglu(
        launch, {.x = x, .gate = gate, .up = up, .y = y, .shape = shape, .gate_bias = gate_bias, .up_bias = up_bias});
  };
  const Reference gates = product(x, gate, gate_bias, shape, true);
  const Reference ups = product(x, up, up_bias, shape, true);
  c.expect(
      y, [=](uint64_t index) { return gates(index) * sigmoid(gates(index)) * ups(index); }, tolerance_of(c.scalar()));
}

const Registration kMatmul({.name = "matmul",
                            .dtypes = {"f16", "f32"},
                            .shapes = {"m=4096 n=4096 k=4096", "m=4096 n=4096 k=4096 transposed=0",
                                       "m=4093 n=4099 k=4091", "m=1024 n=1024 k=1024 bias=1", "m=16 n=4096 k=4096",
                                       "m=128 n=128 k=32768"},
                            .prepare = prepare_matmul});
const Registration kMatvec({.name = "matvec",
                            .dtypes = {"f16"},
                            .shapes = {"n=28672 k=4096", "n=4096 k=4096", "n=28671 k=4099"},
                            .prepare = prepare_matvec});
const Registration kSwiglu({.name = "gate_up_swiglu",
                            .dtypes = {"f32", "f16"},
                            .shapes = {"m=2048 n=8192 k=2048", "m=16 n=8192 k=2048"},
                            .prepare = prepare_swiglu});

}  // namespace
}  // namespace spate::bench
