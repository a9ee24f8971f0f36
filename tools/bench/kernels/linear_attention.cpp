#include "spate/kernels/linear_attention/linear_attention.hpp"

#include <algorithm>

#include "frame/benchmark.hpp"

namespace spate::bench {
namespace {

void prepare_linear_attention(Case& c) {
  const uint32_t tokens = c.size("tokens");
  const uint32_t heads = c.size("heads");
  const uint32_t width = c.size("width");
  const uint64_t stride = uint64_t{heads} * width;
  const Tensor y = c.output(c.scalar(), tokens * stride);
  const Tensor q = c.random(c.scalar(), y.size());
  const Tensor k = c.random(c.scalar(), y.size());
  const Tensor v = c.random(c.scalar(), y.size());
  c.flops = 4.0 * static_cast<double>(y.size()) * width;
  c.record = [=](const Launch& launch) {
    kernels::relu_linear_attention(
        launch, {.queries = q, .keys = k, .values = v, .y = y, .tokens = tokens, .heads = heads, .head_size = width});
  };
  const auto reference = [=](uint64_t i) {
    const uint64_t query = i - (i % width);
    double sum = 0;
    double total = kernels::LinearAttentionArguments().epsilon;
    for (uint64_t key = query % stride; key < y.size(); key += stride) {
      double weight = 0;
      for (uint32_t j = 0; j < width; ++j) weight += std::max(q[query + j], 0.0) * std::max(k[key + j], 0.0);
      sum += weight * v[key + (i % width)];
      total += weight;
    }
    return sum / total;
  };
  c.expect(y, reference, {.absolute = 1e-5, .relative = c.scalar() == Scalar::F32 ? 0 : 1e-2});
}

const Registration kLinearAttention({.name = "linear_attention",
                                     .dtypes = {"f32", "f16"},
                                     .shapes = {"tokens=4096 heads=70 width=32", "tokens=20001 heads=2 width=40"},
                                     .prepare = prepare_linear_attention});

}  // namespace
}  // namespace spate::bench
