#include "spate/kernels/attention/attention.hpp"

#include <cmath>

#include "frame/benchmark.hpp"

namespace spate::bench {
namespace {

void prepare_attention(Case& c) {
  const uint32_t heads = c.size("heads");
  const uint32_t kv_heads = c.size("kv_heads", heads);
  const uint32_t queries = c.size("tokens");
  const uint32_t keys = c.size("keys", queries);
  const uint32_t width = c.size("width");
  const bool causal = c.size("causal", 1) != 0;
  // Wide queries make a few keys count, so that the results aren't all near 0.
  const Tensor q = c.random(c.scalar(), uint64_t{heads} * queries * width, -6, 6);
  const Tensor k = c.random(c.scalar(), uint64_t{kv_heads} * keys * width);
  const Tensor v = c.random(c.scalar(), k.size());
  const Tensor y = c.output(c.scalar(), q.size());
  c.flops = 4.0 * heads * width * queries * (causal ? keys - ((queries - 1) / 2.0) : keys);
  c.record = [=](const Launch& launch) {
    kernels::attention(launch, {.q = q,
                                .k = k,
                                .v = v,
                                .y = y,
                                .heads = heads,
                                .kv_heads = kv_heads,
                                .queries = queries,
                                .keys = keys,
                                .width = width,
                                .causal = causal});
  };

  const auto reference = [=](uint64_t index) {
    const uint64_t row = index / width;
    const uint64_t first_key = row / queries / (heads / kv_heads) * keys;
    const uint64_t seen = causal ? keys - queries + (row % queries) + 1 : keys;
    std::vector<double> query(width);
    for (uint64_t i = 0; i < width; ++i) query[i] = q[(row * width) + i] / std::sqrt(width);
    double total = 0;
    double sum = 0;
    for (uint64_t key = first_key; key < first_key + seen; ++key) {
      double score = 0;
      for (uint64_t i = 0; i < width; ++i) score += query[i] * k[(key * width) + i];
      total += std::exp(score);
      sum += std::exp(score) * v[(key * width) + (index % width)];
    }
    return sum / total;
  };
  const double narrow = c.scalar() == Scalar::F16 ? 0x1p-10 : 0x1p-7;
  c.expect(y, reference, {.absolute = c.scalar() == Scalar::F32 ? 2e-5 : narrow});
}

const Registration kAttention({.name = "attention",
                               .dtypes = {"f16", "f32"},
                               .shapes = {"heads=32 tokens=4096 width=128", "heads=16 tokens=1500 width=64 causal=0",
                                          "heads=12 tokens=1001 width=80",
                                          "heads=32 tokens=1 width=128 kv_heads=8 keys=8192 causal=0"},
                               .prepare = prepare_attention});

}  // namespace
}  // namespace spate::bench
