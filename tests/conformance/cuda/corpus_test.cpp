// The kernels of dense.cu and warps.cu, against their definitions.

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <ranges>

#include <gmock/gmock.h>

#include "cuda_test.hpp"

namespace spate::test {
namespace {

using testing::ElementsAre;

using CudaCorpus = CudaSourceTest;
SPATE_ON_EVERY_BACKEND(CudaCorpus);

constexpr Groups kOneBlock{1, 1, 1};

template <typename Make>
auto table(int count, Make make) {
  return std::views::iota(0, count) | std::views::transform(make) | std::ranges::to<std::vector>();
}

std::vector<int32_t> small_numbers(int count) {
  const std::vector<uint32_t> words = random_words(count, 7);
  return table(count, [&](int i) { return static_cast<int32_t>(words[i] % 20001) - 10000; });
}

template <typename Narrow>
std::vector<Narrow> narrowed(const std::vector<float>& values) {
  return table(static_cast<int>(values.size()), [&](int i) { return Narrow::from(values[i]); });
}

template <typename Narrow>
std::vector<float> widened(const std::vector<Narrow>& values) {
  return table(static_cast<int>(values.size()), [&](int i) { return values[i].value(); });
}

TEST_P(CudaCorpus, SaxpyTakesAnOptionalBuffer) {
  const auto x = random_floats(300, 1);
  const auto start = random_floats(300, 2);
  const auto bias = random_floats(300, 3);
  for (const uint32_t has_bias : {0U, 1U}) {
    const auto y = output_from(start);
    run(kernel("dense.cu", "saxpy"),
        {{"n", uint64_t{300}},
         {"a", 2.0F},
         {"x", upload(x)},
         {"bias", has_bias != 0 ? Buffer(upload(bias)) : Buffer()},
         {"y", y}},
        Groups{2, 1, 1});
    EXPECT_EQ(y.read(), table(300, [&](int i) { return (2 * x[i]) + start[i] + (has_bias != 0 ? bias[i] : 0); }));
  }
}

TEST_P(CudaCorpus, Transposes) {
  const auto in = random_floats(size_t{19} * 11, 1);
  const auto out = output<float>(in.size());
  run(kernel("dense.cu", "transpose"), {{"out", out}, {"in", upload(in)}, {"width", 19}, {"height", 11}},
      Groups{3, 2, 1});
  EXPECT_EQ(out.read(), table(19 * 11, [&](int i) { return in[(i % 11 * 19) + (i / 11)]; }));
}

TEST_P(CudaCorpus, MultipliesMatricesInVectors) {
  constexpr int kM = 32;
  constexpr int kN = 64;
  constexpr int kK = 24;
  const auto a = random_floats(size_t{kM} * kK, 1);
  const auto b = random_floats(size_t{kK} * kN, 2);
  const auto c = output<float>(size_t{kM} * kN);
  run(kernel("dense.cu", "general/sgemm/16_32_8/f32"),
      {{"N", kN}, {"K", kK}, {"A", upload(a)}, {"B", upload(b)}, {"C", c}}, Groups{2, 2, 1});
  const auto expected = table(kM * kN, [&](int i) {
    float sum = 0;
    for (int k = 0; k < kK; ++k) sum += a[(i / kN * kK) + k] * b[(k * kN) + (i % kN)];
    return sum;
  });
  EXPECT_LT(relative_l2(c.read(), expected), 1e-6);
}

TEST_P(CudaCorpus, ScansInDynamicSharedMemory) {
  std::vector<int32_t> sums = small_numbers(64);
  const auto data = output_from(sums);
  const auto is_odd = output<uint8_t>(64);
  run(kernel("dense.cu", "scan"), {{"data", data}, {"is_odd", is_odd}}, kOneBlock);
  std::partial_sum(sums.begin(), sums.end(), sums.begin());
  EXPECT_EQ(data.read(), sums);
  EXPECT_EQ(is_odd.read(), table(64, [&](int i) { return static_cast<uint8_t>(sums[i] & 1); }));
}

TEST_P(CudaCorpus, CountsWithAtomics) {
  const auto words = random_words(1000, 1);
  const auto bytes = table(1000, [&](int i) { return static_cast<uint8_t>(words[i]); });
  std::vector<uint32_t> expected(16);
  const auto bins = output_from(expected);
  const auto total = output_from<uint32_t>({5});
  run(kernel("dense.cu", "histogram"), {{"bytes", upload(bytes)}, {"n", 1000}, {"bins", bins}, {"total_count", total}},
      Groups{4, 1, 1});
  for (const uint8_t byte : bytes) ++expected[byte / 16];
  EXPECT_EQ(bins.read(), expected);
  EXPECT_THAT(total.read(), ElementsAre(1005));
}

TEST_P(CudaCorpus, TakesAFloatsMaximumThroughItsBits) {
  const auto results = output_from<float>({-1000, -1000, 0});
  const auto ticket = output_from<uint32_t>({0});
  const auto x = table(64, [](int i) { return static_cast<float>(i * 37 % 64) - 20.5F; });
  const Kernel extremes = kernel("dense.cu", "extremes");
  EXPECT_EQ(extremes.info().parameters.at(1).type, "f32");
  run(extremes, {{"x", upload(x)}, {"results", results}, {"ticket", ticket}}, kOneBlock);
  EXPECT_THAT(results.read(), ElementsAre(42.5, -0.5, (63 * 32) - (64 * 20.5)));
  EXPECT_THAT(ticket.read(), ElementsAre(4));
}

TEST_P(CudaCorpus, BlursWithAStructAndConstantMemory) {
  const auto pixels = random_floats(size_t{7} * 5, 1);
  const std::vector<float> taps{1, 2, 4, 8, 16};
  const auto out = output<float>(pixels.size());
  run(kernel("dense.cu", "blur"),
      {{"image_pixels", upload(pixels)},
       {"image_size", std::array{7, 5}},
       {"out", out},
       {"vertical", 1},
       {"taps", upload(taps)}},
      Groups{2, 3, 1});
  EXPECT_EQ(out.read(), table(7 * 5, [&](int i) {
              float sum = 0;
              for (int tap = 0; tap < 5; ++tap)
                sum += taps[tap] * pixels[(std::clamp((i / 7) + tap - 2, 0, 4) * 7) + (i % 7)];
              return sum;
            }));
}

TEST_P(CudaCorpus, KeepsTheLayoutOfFloat3) {
  const auto forces = random_floats(15, 1);
  std::vector<float> cells = random_floats(35, 2);
  for (int i = 0; i < 5; ++i) cells[(7 * i) + 3] = std::bit_cast<float>(4 - i);
  const auto particles = output_from(cells);
  run(kernel("dense.cu", "advance"), {{"particles", particles}, {"forces", upload(forces)}, {"dt", 0.5F}}, kOneBlock);
  for (int i = 0; i < 15; ++i) {
    const int position = (i / 3 * 7) + (i % 3);
    cells[position + 4] += forces[((4 - (i / 3)) * 3) + (i % 3)] * 0.5F;
    cells[position] += cells[position + 4] * 0.5F;
  }
  EXPECT_EQ(particles.read(), cells);
}

TEST_P(CudaCorpus, NormalisesEachDtypeOfATemplate) {
  constexpr int kWidth = 150;
  // Multiples of 1/64, which every dtype holds.
  const auto numbers = small_numbers(2 * kWidth);
  const auto x = table(2 * kWidth, [&](int i) { return static_cast<float>(numbers[i] % 100) / 64; });
  const auto expected = table(2 * kWidth, [&](int i) {
    const auto row = x.begin() + ptrdiff_t{i / kWidth} * kWidth;
    return static_cast<float>(x[i] / std::sqrt((std::inner_product(row, row + kWidth, row, 0.0) / kWidth) + 0.25));
  });
  const auto normalised = [&]<typename T>(const std::string& dtype, const std::vector<T>& in) {
    const auto out = output<T>(in.size());
    run(kernel("warps.cu", "ml/rms_norm/generic/" + dtype),
        {{"out", out}, {"in", upload(in)}, {"epsilon", 0.25F}, {"width", kWidth}}, Groups{2, 1, 1});
    return out.read();
  };
  EXPECT_LT(relative_l2(normalised("f32", x), expected), 1e-6);
  EXPECT_LT(relative_l2(widened(normalised("f16", narrowed<Half>(x))), expected), 0x1p-11);
  EXPECT_LT(relative_l2(widened(normalised("bf16", narrowed<BFloat16>(x))), expected), 0x1p-8);
}

TEST_P(CudaCorpus, TakesASoftmaxWithCooperativeGroups) {
  const auto in = random_floats(size_t{3} * 45, 1, -5, 5);
  const auto out = output<float>(in.size());
  run(kernel("warps.cu", "softmax"), {{"out", out}, {"in", upload(in)}, {"rows", 3}, {"columns", 45}}, Groups{2, 1, 1});
  const auto expected = table(3 * 45, [&](int i) {
    double sum = 0;
    for (int column = 0; column < 45; ++column) sum += std::exp(in[(i / 45 * 45) + column]);
    return static_cast<float>(std::exp(in[i]) / sum);
  });
  EXPECT_LT(relative_l2(out.read(), expected), 1e-6);
}

TEST_P(CudaCorpus, OrdersOneWarpsMemory) {
  const auto in = small_numbers(3 * 64);
  const auto out = output<int32_t>(3);
  run(kernel("warps.cu", "tree_sum"), {{"in", upload(in)}, {"out", out}}, Groups{3, 1, 1});
  std::vector<int32_t> expected(3);
  for (size_t i = 0; i < in.size(); ++i) expected[i / 64] += in[i];
  EXPECT_EQ(out.read(), expected);
}

TEST_P(CudaCorpus, LetsWholeWarpsLeaveEarly) {
  const auto in = small_numbers(3 * 32);
  const auto out = output<int32_t>(3);
  run(kernel("warps.cu", "row_sums"), {{"in", upload(in)}, {"out", out}, {"rows", 3}}, Groups{2, 1, 1});
  std::vector<int32_t> expected(3);
  for (size_t i = 0; i < in.size(); ++i) expected[i / 32] += in[i];
  EXPECT_EQ(out.read(), expected);
}

TEST_P(CudaCorpus, ShufflesAndVotesInWarpsOf32) {
  const auto in = small_numbers(64);
  const auto out = output<int32_t>(size_t{64} * 12);
  const Kernel lanes = kernel("warps.cu", "lanes");
  EXPECT_EQ(lanes.compiled().program(Target::Spirv)->requirements.subgroup_size, 32);
  run(lanes, {{"in", upload(in)}, {"out", out}}, kOneBlock);
  std::vector<int32_t> expected;
  for (int t = 0; t < 64; ++t) {
    const auto warp = std::span(in).subspan(t & 32, 32);
    uint32_t odd = 0;
    for (int lane = 0; lane < 32; ++lane) odd |= (warp[lane] & 1U) << lane;
    expected.append_range(std::array{warp[5], in[(t & ~7) + 3], in[t % 16 < 3 ? t : t - 3], in[t % 8 < 5 ? t + 3 : t],
                                     in[t ^ 5], in[(t & 8) != 0 ? t ^ 9 : t], in[t ^ 1], static_cast<int32_t>(odd),
                                     std::ranges::contains(warp, in[40]) ? 1 : 2, std::ranges::max(warp),
                                     static_cast<int32_t>(std::ranges::count_if(in, [](int v) { return v > 0; })), 32});
  }
  EXPECT_EQ(out.read(), expected);
}

TEST_P(CudaCorpus, ComputesPairsOfHalvesInAVector) {
  const auto x = narrowed<Half>(random_floats(32, 1));
  const auto start = narrowed<Half>(random_floats(32, 2));
  const auto y = output_from(start);
  run(kernel("warps.cu", "scale_add"), {{"x", upload(x)}, {"y", y}, {"factor", 1.5F}}, kOneBlock);
  EXPECT_EQ(widened(y.read()),
            table(32, [&](int i) { return Half::from((1.5 * x[i].value()) + start[i].value()).value(); }));
}

TEST_P(CudaCorpus, ReadsQuantisedBlocksFromUntypedMemory) {
  struct Block {
    Half scale;
    std::array<int8_t, 6> values;
  };
  const std::vector<Block> blocks{{Half::from(0.5), {1, -2, 3, -128, 127, 0}}, {Half::from(-4), {9, 8, -7, 6, 5, -4}}};
  const auto y = output<BFloat16>(12);
  run(kernel("warps.cu", "dequantize"), {{"blocks", upload(blocks)}, {"y", y}}, kOneBlock);
  EXPECT_THAT(widened(y.read()), ElementsAre(0.5, -1, 1.5, -64, 63.5, 0, -36, -32, 28, -24, -20, 16));
}

}  // namespace
}  // namespace spate::test
