#include "spate/kernels/attention/attention.hpp"

#include <algorithm>
#include <cmath>

#include <gmock/gmock.h>

#include "spate/compiler/base/error.hpp"
#include "support.hpp"

namespace spate::kernels {
namespace {

using test::Estimate;
using test::Tensor;
using testing::HasSubstr;
using testing::ThrowsMessage;

struct Case {
  uint32_t heads = 1;
  uint32_t kv_heads = 1;
  uint32_t queries = 1;
  uint32_t keys = 1;
  uint32_t width = 1;
  std::optional<uint32_t> first_position;  ///< Causal when there is one.
  bool by_token = false;                   ///< [tokens][heads][width], not [heads][tokens][width].
  double spread = 3;                       ///< Of the queries, and so of the scores.

  uint32_t keys_seen(uint32_t query) const {
    return first_position ? std::min(*first_position + query + 1, keys) : keys;
  }
};

struct Heads {
  Tensor tensor;
  uint32_t token_stride;
  uint32_t head_stride;

  size_t at(uint32_t head, uint32_t token) const {
    return (size_t{head} * head_stride) + (size_t{token} * token_stride);
  }
  const double* row(uint32_t head, uint32_t token) const { return &tensor.numbers()[at(head, token)]; }
  Operand operand() const { return {tensor, token_stride, head_stride}; }
};

struct Problem {
  Heads q, k, v, y;
};

/// One query of one head, by the definition. A share is off by its score's error, by that of exp, and by a rounding to
/// the dtype, where a tiny one may vanish.
void attend(const Case& c, const Problem& p, uint32_t head, uint32_t query, Estimate* result) {
  const uint32_t kv_head = head / (c.heads / c.kv_heads);
  const double scale = 1 / std::sqrt(c.width);
  std::vector<double> shares;
  double score_error = 0;
  for (uint32_t key = 0; key < c.keys_seen(query); ++key) {
    const double* left = p.q.row(head, query);
    const double* right = p.k.row(kv_head, key);
    test::Sum score;
    for (uint32_t i = 0; i < c.width; ++i) score.add(left[i] * right[i] * scale);
    shares.push_back(score.estimate().value);
    score_error = std::max(score_error, score.estimate().error + (0x1p-21 * (1 + std::abs(shares.back()))));
  }
  const double largest = std::ranges::max(shares);
  double total = 0;
  for (double& share : shares) total += share = std::exp(share - largest);

  const Scalar scalar = p.y.tensor.scalar();
  const double relative = test::roundoff(scalar) + (2 * score_error) + (0x1p-22 * c.keys);
  const double vanished = scalar == Scalar::F16 ? 0x1p-25 : 0;
  std::fill_n(result, c.width, Estimate{0, 0});
  for (uint32_t key = 0; key < shares.size(); ++key) {
    const double* values = p.v.row(kv_head, key);
    for (uint32_t i = 0; i < c.width; ++i) {
      result[i].value += shares[key] * values[i] / total;
      result[i].error += ((shares[key] * relative) + vanished) * std::abs(values[i]) / total;
    }
  }
}

class Attention : public test::LibraryTest {
 protected:
  /// Tokens from `filled` on are NaNs.
  static Heads heads(const Launch& launch, const Case& c, Extent extent, uint32_t filled, uint32_t seed, double scale) {
    const uint32_t token_stride = c.by_token ? extent.layers * c.width : c.width;
    const uint32_t head_stride = c.by_token ? c.width : extent.rows * c.width;
    std::vector<double> numbers;
    for (const float number : test::random_floats(size_t{extent.layers} * extent.rows * c.width, seed))
      numbers.push_back(numbers.size() / token_stride % extent.rows < filled ? number * scale : NAN);
    return {Tensor(device(), launch.dtype, numbers), token_stride, head_stride};
  }

  static Problem record(const Launch& launch, const Case& c, std::optional<Uniform<uint32_t>> first_position) {
    const uint32_t seen = c.keys_seen(c.queries - 1);
    Problem p{.q = heads(launch, c, {c.heads, c.queries}, c.queries, 1, c.spread),
              .k = heads(launch, c, {c.kv_heads, c.keys}, seen, 2, 1),
              .v = heads(launch, c, {c.kv_heads, c.keys}, seen, 3, 1),
              .y = heads(launch, c, {c.heads, c.queries}, 0, 4, 1)};
    attention(launch, {.q = p.q.operand(),
                       .k = p.k.operand(),
                       .v = p.v.operand(),
                       .y = p.y.operand(),
                       .heads = c.heads,
                       .kv_heads = c.kv_heads,
                       .queries = c.queries,
                       .keys = c.keys,
                       .width = c.width,
                       .causal = c.first_position.has_value(),
                       .first_position = std::move(first_position)});
    return p;
  }

  static void expect(const Case& c, const Problem& p) {
    std::vector<Estimate> expected(p.y.tensor.numbers().size());
    for (uint32_t head = 0; head < c.heads; ++head) {
      for (uint32_t query = 0; query < c.queries; ++query) attend(c, p, head, query, &expected[p.y.at(head, query)]);
    }
    EXPECT_TRUE(matches(p.y.tensor, expected))
        << c.queries << " queries, " << c.keys << " keys, " << c.width << " wide";
  }

  static void check(const Launch& launch, const Case& c) {
    const Problem p = record(launch, c, c.first_position);
    launch.recorder.finish().run();
    expect(c, p);
  }
};

TEST_P(Attention, EveryKernel) {
  for_each_large_kernel("attention", [](const Launch& launch) {
    const uint32_t queries = tuned("tile_m", 16) - 3;
    const uint32_t keys = (tuned("tile_n", 64) * (on_gpu() ? 4 : 1)) + 9;
    const uint32_t width = tuned("tile_width", 32);
    check(launch,
          {.queries = queries, .keys = keys, .width = width - 8, .first_position = keys - std::min(keys, queries) + 2});
    if (!on_gpu()) return;
    check(launch, {.queries = queries, .keys = keys, .width = width - 3});
    Launch split = launch;
    split.variant = "split_keys";
    check(split, {.queries = queries, .keys = keys, .width = width, .first_position = keys / 2});
  });
}

TEST_P(Attention, GroupedHeadsInEitherLayoutAndManyTiles) {
  in_dtypes("", [](const Launch& launch) {
    check(launch, {.heads = 10, .kv_heads = 2, .queries = 3, .keys = 7, .width = 16, .by_token = true});
    check(launch, {.heads = 2, .queries = 133, .keys = 150, .width = 8, .first_position = 2});
    check(launch, {});
  });
}

TEST_P(Attention, WideHeadsGoInPieces) {
  in_dtypes("", [](const Launch& launch) { check(launch, {.queries = 5, .keys = 21, .width = 261}); });
}

TEST_P(Attention, HugeScoresDontOverflow) {
  in_dtypes("", [](const Launch& launch) {
    check(launch, {.queries = 4, .keys = 140, .width = 8, .first_position = 130, .spread = 500});
  });
}

TEST_P(Attention, SplitKeysFollowADynamicPosition) {
  in_dtypes("split_keys", [](const Launch& launch) {
    check(launch, {.heads = 2, .queries = 9, .keys = 140, .width = 12, .first_position = 124});

    Case c{.heads = 6, .kv_heads = 2, .keys = 300, .width = 40, .first_position = 270, .by_token = true};
    const Dynamic<uint32_t> position = launch.recorder.dynamic<uint32_t>();
    const Problem p = record(launch, c, position);
    Recording recording = launch.recorder.finish();
    for (const uint32_t now : {0, 127, 270}) {
      recording.set(position, now);
      recording.run();
      c.first_position = now;
      expect(c, p);
    }
  });
}

TEST_P(Attention, CausalQueriesAreTheLastTokensByDefault) {
  in_dtypes("", [](const Launch& launch) {
    const Case c{.queries = 3, .keys = 11, .width = 8, .first_position = 8};
    const Problem p = record(launch, c, std::nullopt);
    launch.recorder.finish().run();
    expect(c, p);
  });
}

TEST_P(Attention, BadArgumentsAreNamed) {
  Recorder recorder(device());
  const auto refused = [&](const AttentionArguments& arguments, const char* message) {
    EXPECT_THAT([&] { attention({.recorder = recorder, .registry = registry(), .dtype = "f32"}, arguments); },
                ThrowsMessage<Error>(HasSubstr(message)));
  };
  refused({.keys = 0}, "attention: keys is 0");
  refused({.heads = 4, .kv_heads = 3}, "4 heads can't share 3");
  refused({.scale = -1}, "the scale is -1");
  refused({.first_position = 1U}, "isn't causal");
  refused({.queries = 3, .keys = 2, .causal = true}, "3 causal queries have only 2 keys");
  refused({.q = blank("f32", 4), .k = blank("f32", 7), .keys = 2, .width = 4}, "k has 7 elements");
}

SPATE_ON_EVERY_BACKEND(Attention);

}  // namespace
}  // namespace spate::kernels
