#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <numbers>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "spate/tests/harness/backend_test.hpp"

namespace spate {
namespace {

using testing::ElementsAre;
using testing::ElementsAreArray;

constexpr uint32_t kLanes = 64;

/// A Slang expression, and its value in C++.
template <typename Result, typename... Operands>
struct Case {
  const char* text;
  Result (*expected)(Operands...);
};

/// Writes the value of each case to a row of y.
template <typename Cases>
Kernel kernel_of(std::string_view type, std::string_view locals, const Cases& cases) {
  std::string rows;
  for (size_t row = 0; row < cases.size(); ++row) {
    rows += fmt::format("y[{} + t] = {}({});\n", row * kLanes, type, cases[row].text);
  }
  const std::string text = fmt::format(
      "StructuredBuffer<{0}> x; RWStructuredBuffer<{0}> y; [numthreads(64, 1, 1)] void main(uint t : SV_GroupIndex) {{"
      "{1}\n{2}}}",
      type, locals, rows);
  return test::compile_text("operations.slang", text).at(0);
}

int32_t as_int(uint32_t bits) { return static_cast<int32_t>(bits); }

using SlangOperations = test::BackendTest;
SPATE_ON_EVERY_BACKEND(SlangOperations);

#define CASE(text, ...) {text, []([[maybe_unused]] auto a, [[maybe_unused]] auto b) -> int64_t { return __VA_ARGS__; }}
const std::vector<Case<int64_t, uint32_t, uint32_t>> kIntegerCases{
    CASE("int(a) / (int(b % 9) - 10)", as_int(a) / (as_int(b % 9) - 10)),
    CASE("int(a) % 7", as_int(a) % 7),
    CASE("int(a) >> (b % 32)", as_int(a) >> (b % 32)),
    CASE("int(a) < int(b)", as_int(a) < as_int(b)),
    CASE("a * 4 / 4", a * 4 / 4),
    CASE("max(int(a), int(b)) ^ min(a, b)", std::max(as_int(a), as_int(b)) ^ std::min(a, b)),
    CASE("firstbithigh(a >> (b % 32) >> 1)", std::bit_width(a >> (b % 32) >> 1) - 1),
    CASE("firstbithigh(int(a))", std::bit_width(as_int(a) < 0 ? ~a : a) - 1),
    CASE("firstbitlow(a & 12)", (a & 12) == 0 ? -1 : std::countr_zero(a & 12)),
    CASE("countbits(a)", std::popcount(a)),
    CASE("bitfieldInsert(a, b, 4, 8)", (a & ~0xFF0U) | ((b << 4) & 0xFF0)),
    CASE("bitfieldExtract(int(a), 8, 8)", static_cast<int8_t>(a >> 8)),
    CASE("uint64_t(a) * b >> 29", static_cast<int64_t>(uint64_t{a} * b >> 29)),
    CASE("int64_t(int(a)) * 1000 / 7", int64_t{as_int(a)} * 1000 / 7),
    CASE("int(int16_t(a) / int16_t(3))", static_cast<int16_t>(a) / 3),
    CASE("uint8_t(a) + uint8_t(b)", (a + b) & 0xFF),
    CASE("uint3(a, b, 5)[b % 3]", b % 3 == 2 ? 5 : (b % 3 == 0 ? a : b)),
    CASE("packUnorm4x8(unpackUnorm4x8ToFloat(a).wzyx)", std::byteswap(a)),
};
#undef CASE

TEST_P(SlangOperations, Integers) {
  static const Kernel kernel = kernel_of("uint", "uint a = x[t], b = x[t + 64];", kIntegerCases);
  const std::vector<uint32_t> x = test::random_words(size_t{2} * kLanes, 1);
  const auto y = output<uint32_t>(kIntegerCases.size() * kLanes);
  run(kernel, {{"x", upload(x)}, {"y", y}}, Groups{1, 1, 1});
  const std::vector<uint32_t> actual = y.read();
  for (size_t at = 0; at < actual.size(); ++at) {
    const auto& one = kIntegerCases[at / kLanes];
    ASSERT_EQ(actual[at], static_cast<uint32_t>(one.expected(x[at % kLanes], x[(at % kLanes) + kLanes]))) << one.text;
  }
}

#define CASE(text, ...) {text, []([[maybe_unused]] double a) -> double { return __VA_ARGS__; }}
const std::vector<Case<double, double>> kFloatCases{
    CASE("a % 1.5", std::fmod(a, 1.5)),
    CASE("round(floor(a) + 0.5)", std::nearbyint(std::floor(a) + 0.5)),
    CASE("frac(a) + saturate(a) + sign(a)", a - std::floor(a) + std::clamp(a, 0.0, 1.0) + (a < 0 ? -1 : 1)),
    CASE("lerp(2, 6, a) + step(1, a)", 2 + (4 * a) + (a >= 1 ? 1 : 0)),
    CASE("exp(a) * rsqrt(a * a + 1)", std::exp(a) / std::sqrt((a * a) + 1)),
    CASE("tanh(a) + log10(abs(a))", std::tanh(a) + std::log10(std::abs(a))),
    CASE("asinh(a) + acosh(abs(a) + 2) + atanh(a / 8)",
         std::asinh(a) + std::acosh(std::abs(a) + 2) + std::atanh(a / 8)),
    CASE("degrees(a)", a * 180 / std::numbers::pi),
    CASE("dot(float3(a, 2, 3) * a, float3(1, a, 1))", (3 * a * a) + (3 * a)),
    CASE("reflect(float2(a, 1), float2(1, 0)).x", -a),
    CASE("half(floor(a * 8)) * half(0.25)", std::floor(a * 8) / 4),
    CASE("int(a) + uint(abs(a)) * 0.5", std::trunc(a) + (std::trunc(std::abs(a)) / 2)),
};
#undef CASE

TEST_P(SlangOperations, Floats) {
  static const Kernel kernel = kernel_of("float", "float a = x[t];", kFloatCases);
  const std::vector<float> x = test::random_floats(kLanes, 2, -4, 4);
  const auto y = output<float>(kFloatCases.size() * kLanes);
  run(kernel, {{"x", upload(x)}, {"y", y}}, Groups{1, 1, 1});
  const std::vector<float> actual = y.read();
  for (size_t at = 0; at < actual.size(); ++at) {
    const double expected = kFloatCases[at / kLanes].expected(x[at % kLanes]);
    ASSERT_NEAR(actual[at], expected, 1e-5 * (1 + std::abs(expected))) << kFloatCases[at / kLanes].text;
  }
}

using Wave = std::span<const uint32_t>;

template <typename Combine>
uint32_t fold(Wave wave, uint32_t start, Combine combine) {
  return std::ranges::fold_left(wave, start, combine);
}
uint32_t count_odd(Wave wave) {
  return fold(wave, 0, [](uint32_t sum, uint32_t value) { return sum + (value & 1); });
}

#define CASE(text, ...) {text, [](Wave wave, [[maybe_unused]] uint32_t lane) -> size_t { return __VA_ARGS__; }}
const std::vector<Case<size_t, Wave, uint32_t>> kWaveCases{
    CASE("WaveGetLaneCount()", wave.size()),
    CASE("WaveActiveSum(a)", fold(wave, 0, std::plus{})),
    CASE("WaveActiveMax(a)", std::ranges::max(wave)),
    CASE("WaveActiveBitXor(a)", fold(wave, 0, std::bit_xor{})),
    CASE("looped", fold(wave, 0, std::bit_xor{}) >> 2U),
    CASE("WavePrefixSum(a)", fold(wave.first(lane), 0, std::plus{})),
    CASE("WavePrefixProduct(a)", fold(wave.first(lane), 1, std::multiplies{})),
    CASE("WaveReadLaneAt(a, WaveGetLaneIndex() ^ 3)", wave[lane ^ 3]),
    CASE("WaveReadLaneFirst(uint64_t(a) << 32) >> 32", wave[0]),
    CASE("WaveIsFirstLane() ? a : 0", lane == 0 ? wave[0] : 0),
    CASE("WaveActiveCountBits((a & 1) != 0)", count_odd(wave)),
    CASE("WavePrefixCountBits((a & 1) != 0)", count_odd(wave.first(lane))),
    CASE("WaveActiveAnyTrue(a == x[0]) && !WaveActiveAllEqual(a)", wave[0] == test::random_words(1, 3)[0]),
};
#undef CASE

TEST_P(SlangOperations, Waves) {
  if (device().info().largest_subgroup == 0) GTEST_SKIP() << "the device has no subgroups";
  static const Kernel kernel = kernel_of(
      "uint", "uint a = x[t], looped = 0; for (uint i = 0; i < 3; ++i) looped = WaveActiveBitXor(a >> i);", kWaveCases);
  const std::vector<uint32_t> x = test::random_words(kLanes, 3);
  const auto y = output<uint32_t>(kWaveCases.size() * kLanes);
  run(kernel, {{"x", upload(x)}, {"y", y}}, Groups{1, 1, 1});
  const std::vector<uint32_t> actual = y.read();
  const uint32_t size = actual[0];
  ASSERT_TRUE(std::has_single_bit(size) && size <= kLanes) << size;
  for (uint32_t at = 0; at < actual.size(); ++at) {
    const Wave wave = std::span(x).subspan((at % kLanes) - (at % size), size);
    ASSERT_EQ(actual[at], kWaveCases[at / kLanes].expected(wave, at % size)) << kWaveCases[at / kLanes].text;
  }
}

TEST_P(SlangOperations, AtomicsInBuffersAndWorkgroupMemory) {
  static const std::vector<Kernel> kernels = test::compile_text("atomics.slang", R"(
    RWByteAddressBuffer y;
    groupshared int lowest;
    [numthreads(64, 1, 1)] void main(uint t : SV_GroupIndex) {
      if (t == 0) lowest = 0;
      GroupMemoryBarrierWithGroupSync();
      InterlockedMin(lowest, 10 - int(t));
      y.InterlockedAdd(0, t);
      y.InterlockedMax(4, t * 3);
      y.InterlockedOr(8, 1u << (t % 8));
      uint seen;
      y.InterlockedCompareExchange(12, 0, 7, seen);
      if (seen == 0) y.InterlockedAdd(16, 1);
      GroupMemoryBarrierWithGroupSync();
      if (t == 0) y.Store<int>(20, lowest);
    })");
  const auto y = output_from(std::vector<uint32_t>(6));
  run(kernels.at(0), {{"y", y}}, Groups{1, 1, 1});
  EXPECT_THAT(y.read(), ElementsAre(63 * 32, 189, 255, 7, 1, -53U));
}

TEST_P(SlangOperations, GetDimensionsGivesTheSizeOfTheView) {
  static const std::vector<Kernel> kernels = test::compile_text("sizes.slang", R"(
    StructuredBuffer<uint2> x; RWStructuredBuffer<uint> y;
    [numthreads(1, 1, 1)] void main() { uint stride; x.GetDimensions(y[0], stride); y.GetDimensions(y[1], stride); })");
  const auto y = output<uint32_t>(2);
  run(kernels.at(0), {{"x", upload(std::vector<uint32_t>(20)).slice(2, 14)}, {"y", y}}, Groups{1, 1, 1});
  EXPECT_THAT(y.read(), ElementsAre(7, 2));
}

TEST_P(SlangOperations, StructsStaticsAndBindlessBuffers) {
  static const std::vector<Kernel> kernels = test::compile_text("records.slang", R"(
    struct Item { int weight; uint2 pair; uint tail[2]; };
    struct Push { uint output; uint raw; int scale[2]; };
    [[vk::push_constant]] Push push;
    [[vk::binding(0)]] RWByteAddressBuffer heap[];
    [[vk::binding(1)]] StructuredBuffer<Item> items;
    [[vk::binding(2)]] StructuredBuffer<uint3, ScalarDataLayout> triples;
    static const uint kTable[2] = {100, 200};
    static uint next = 0;
    void put(uint t, uint value) { heap[push.output].Store((t * 6 + next++) * 4, value); }
    void split(Item item, out uint sum, inout int weight) { sum = item.pair.y + item.tail[1]; weight *= item.weight; }
    [numthreads(2, 1, 1)] void main(uint t : SV_GroupIndex) {
      uint sum;
      int weight = push.scale[t];
      split(items[t], sum, weight);
      put(t, sum + kTable[t]);
      put(t, weight);
      put(t, triples[t].z);
      put(t, heap[push.raw].Load<uint16_t>(t * 2 + 2));
      put(t, uint(heap[push.raw].Load<uint64_t>(t * 8) >> 32));
      heap[push.output].Store<uint16_t>((t * 6 + 5) * 4 + 2, uint16_t(t + 1));
    })");
  const auto y = output<uint32_t>(12);
  run(kernels.at(0),
      {{"output", y},
       {"raw", upload<uint32_t>({0x00020001, 0x00040003, 5, 6})},
       {"scale_0", 2},
       {"scale_1", -3},
       {"items", Buffer(upload<uint32_t>({5, 0, 1, 2, 3, 4, 7, 0, 10, 20, 30, 40}))},
       {"triples", upload<uint32_t>({1, 2, 3, 4, 5, 6})}},
      Groups{1, 1, 1});
  const std::vector<uint32_t> expected{106, 10, 3, 2, 0x00040003, 0x0001FFFF, 260, -21U, 6, 3, 6, 0x0002FFFF};
  EXPECT_THAT(y.read(), ElementsAreArray(expected));
}

}  // namespace
}  // namespace spate
