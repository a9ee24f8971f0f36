#include "spate/kernels/linear_attention/linear_attention.hpp"

#include <algorithm>
#include <cmath>

#include <gmock/gmock.h>

#include "support.hpp"

namespace spate::kernels {
namespace {

using test::Estimate;
using test::Tensor;

using LinearAttention = test::LibraryTest;
SPATE_ON_EVERY_BACKEND(LinearAttention);

struct Shape {
  uint32_t tokens;
  uint32_t heads;
  uint32_t head_size;

  uint32_t width() const { return heads * head_size; }
};

/// By the quadratic definition, in which each query meets each key. A token holds its queries, keys and values in turn.
std::vector<Estimate> attended(const Tensor& qkv, Shape shape, double epsilon) {
  const auto head_of = [&](size_t token, size_t which, size_t head) {
    return &qkv.numbers()[(((token * 3) + which) * shape.width()) + (head * shape.head_size)];
  };
  std::vector<Estimate> y;
  for (size_t i = 0; i < size_t{shape.tokens} * shape.heads; ++i) {
    const size_t head = i % shape.heads;
    const double* query = head_of(i / shape.heads, 0, head);
    std::vector<double> sums(shape.head_size);
    std::vector<double> magnitudes(shape.head_size);
    double total = epsilon;
    for (size_t token = 0; token < shape.tokens; ++token) {
      const double* key = head_of(token, 1, head);
      const double* value = head_of(token, 2, head);
      double weight = 0;
      for (size_t j = 0; j < shape.head_size; ++j) weight += query[j] > 0 && key[j] > 0 ? query[j] * key[j] : 0;
      total += weight;
      for (size_t j = 0; j < shape.head_size; ++j) {
        sums[j] += weight * value[j];
        magnitudes[j] += weight * std::abs(value[j]);
      }
    }
    const double roundings = 2.0 * (shape.tokens + shape.head_size + 4);
    for (size_t j = 0; j < shape.head_size; ++j)
      y.push_back({sums[j] / total, roundings * 0x1p-23 * magnitudes[j] / total});
  }
  return y;
}

bool is_pass(const KernelInfo& kernel) {
  const std::string& name = kernel.attributes.kernel_name;
  return name == "linear_attention_summarize" || name == "linear_attention_apply";
}

TEST_P(LinearAttention, MatchesTheQuadraticDefinition) {
  constexpr float kEpsilon = 0.01F;
  for_each_kernel(is_pass, [&](const Launch& launch) {
    for (const Shape shape : {Shape{1, 1, 1}, Shape{20, 2, 32}, Shape{9, 1, 37}, Shape{150, 2, 5}}) {
      SCOPED_TRACE(testing::Message() << shape.tokens << " x " << shape.heads << " x " << shape.head_size);
      const Tensor qkv = random(launch.dtype, size_t{shape.tokens} * 3 * shape.width(), 1);
      const Tensor y = blank(launch.dtype, size_t{shape.tokens} * shape.width());
      const auto third = [&](uint64_t which) {
        const uint64_t start = which * shape.width() * bytes_of(qkv.scalar());
        return Operand(qkv.view(start, qkv.bytes() - start), 3 * shape.width());
      };
      relu_linear_attention(launch, {.queries = third(0),
                                     .keys = third(1),
                                     .values = third(2),
                                     .y = y,
                                     .tokens = shape.tokens,
                                     .heads = shape.heads,
                                     .head_size = shape.head_size,
                                     .epsilon = kEpsilon});
      launch.recorder.finish().run();
      EXPECT_TRUE(matches(y, attended(qkv, shape, kEpsilon)));
    }
  });
}

TEST_P(LinearAttention, SumsPastTheRangeOfF16AndClampsItsResult) {
  Recorder recorder(device());
  const Launch launch{.recorder = recorder, .registry = registry(), .dtype = "f16"};
  const Tensor ones(device(), "f16", std::vector{1.0, 1.0, 1.0, 1.0});
  const Tensor values(device(), "f16", std::vector{60000.0, -60000.0, 60000.0, -60000.0});
  // A result is a mean of values, so only a negative epsilon can take it out of their range.
  for (const auto& [epsilon, result] : {std::pair{0.0F, 60000.0}, {-2.0F, 65504.0}}) {
    const Tensor y = blank("f16", 4);
    relu_linear_attention(launch, {.queries = ones,
                                   .keys = ones,
                                   .values = values,
                                   .y = y,
                                   .tokens = 2,
                                   .heads = 1,
                                   .head_size = 2,
                                   .epsilon = epsilon});
    recorder.finish().run();
    EXPECT_THAT(y.read(), testing::ElementsAre(result, -result, result, -result));
  }
}

}  // namespace
}  // namespace spate::kernels
