#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include <gmock/gmock.h>

#include "spate/tests/harness/backend_test.hpp"

namespace spate {
namespace {

using testing::ElementsAre;
using testing::ElementsAreArray;

constexpr uint32_t kCount = 256;

const char* const kSource = R"(import storage;
ByteAddressBuffer x;
RWByteAddressBuffer y;

#define KERNEL(name, ...) [numthreads(64, 1, 1)] void name(uint i : SV_DispatchThreadID) { __VA_ARGS__; }
// Every third element is left alone, so each word has writers from several invocations and parts that none writes.
#define NARROW(T, Wide) \
  KERNEL(widen_##T, store_##Wide(y, i, load_##T(x, i))) \
  KERNEL(narrow_##T, if (i % 3 != 0) store_##T(y, i, load_##Wide(x, i))) \
  KERNEL(double_##T, store_##T(y, i, load_##T(y, i) * 2))
NARROW(f16, f32)
NARROW(bf16, f32)
NARROW(u8, u32)
KERNEL(words, store_i32(y, i, load_i32(x, i) >> 1); store_u32(y, i + 256, load_u32(x, i) >> 1))
KERNEL(words_in_place, store_f32(y, i, load_f32(y, i) + load_i32(y, i + 256) + load_u32(y, i + 512)))
KERNEL(add, store_f32(y, 1 + i, atomic_add_f32(y, 0, 1)))
KERNEL(add_among_words, atomic_add_f32(y, 0, 0.5); y.InterlockedAdd(4, 1))
)";

template <typename To, typename From>
std::vector<To> bytes_as(const std::vector<From>& values) {
  std::vector<To> result(values.size() * sizeof(From) / sizeof(To));
  std::memcpy(result.data(), values.data(), result.size() * sizeof(To));
  return result;
}

class SlangStorage : public test::BackendTest {
 protected:
  /// Runs a kernel on 256 invocations, and gives y as it was left.
  template <typename Y, typename X = uint32_t>
  static std::vector<Y> apply(std::string_view name, const std::vector<Y>& y, const std::vector<X>& x = {}) {
    static const std::vector<Kernel> kernels = test::compile_text("storage_functions.slang", kSource);
    const auto result = output_from(bytes_as<uint32_t>(y));
    std::vector<Argument> arguments{{"y", Buffer(result)}};
    if (!x.empty()) arguments.emplace_back("x", Buffer(upload(bytes_as<uint32_t>(x))));
    run(test::find_kernel(kernels, name), arguments, Groups{kCount / 64, 1, 1});
    return bytes_as<Y>(result.read());
  }

  template <typename Narrow>
  static void expect_narrow_floats(const std::string& type) {
    constexpr uint16_t kUntouched = 0xABCD;
    std::vector<float> wide = test::random_floats(kCount, 1, -100, 100);
    // Ties, an infinity, and a subnormal of f16; none is at a multiple of three.
    wide[1] = 2051;
    wide[2] = 257;
    wide[4] = 259;
    wide[5] = -std::numeric_limits<float>::infinity();
    wide[7] = 0x1p-24F;
    std::vector<uint16_t> narrow(kCount);
    std::vector<uint16_t> sparse(kCount);
    std::vector<uint16_t> doubled(kCount);
    std::vector<float> rounded(kCount);
    for (uint32_t i = 0; i < kCount; ++i) {
      narrow[i] = Narrow::from(wide[i]).bits;
      sparse[i] = i % 3 != 0 ? narrow[i] : kUntouched;
      rounded[i] = Narrow{narrow[i]}.value();
      doubled[i] = Narrow::from(rounded[i] * 2).bits;
    }
    EXPECT_THAT(apply("widen_" + type, std::vector<float>(kCount), narrow), ElementsAreArray(rounded));
    EXPECT_THAT(apply("narrow_" + type, std::vector(kCount, kUntouched), wide), ElementsAreArray(sparse));
    EXPECT_THAT(apply("double_" + type, narrow), ElementsAreArray(doubled));

    const std::vector nans(kCount, std::bit_cast<float>(0x7F800001U));
    EXPECT_TRUE(std::isnan(Narrow{apply("narrow_" + type, narrow, nans)[1]}.value()));
  }
};
SPATE_ON_EVERY_BACKEND(SlangStorage);

TEST_P(SlangStorage, F16) { expect_narrow_floats<Half>("f16"); }
TEST_P(SlangStorage, Bf16) { expect_narrow_floats<BFloat16>("bf16"); }

TEST_P(SlangStorage, U8) {
  const std::vector<uint32_t> wide = test::random_words(kCount, 2);
  std::vector<uint8_t> bytes(kCount);
  std::vector<uint8_t> sparse(kCount);
  std::vector<uint8_t> doubled(kCount);
  for (uint32_t i = 0; i < kCount; ++i) {
    bytes[i] = static_cast<uint8_t>(wide[i]);
    sparse[i] = i % 3 != 0 ? bytes[i] : 0x5A;
    doubled[i] = static_cast<uint8_t>(bytes[i] * 2);
  }
  EXPECT_THAT(apply("widen_u8", std::vector<uint32_t>(kCount), bytes), ElementsAreArray(bytes));
  EXPECT_THAT(apply("narrow_u8", std::vector<uint8_t>(kCount, 0x5A), wide), ElementsAreArray(sparse));
  EXPECT_THAT(apply("double_u8", bytes), ElementsAreArray(doubled));
}

TEST_P(SlangStorage, NarrowElementsInPlaceThroughTwoViews) {
  static const Kernel kernel = test::compile_text("in_place.slang", R"(import storage;
    ByteAddressBuffer x; RWByteAddressBuffer y;
    [numthreads(8, 1, 1)] void main(uint i : SV_GroupIndex) { store_u8(y, i, load_u8(x, i) + 1); })")
                                   .at(0);
  const auto both = output_from<uint32_t>({0x03020100, 0x07060504});
  run(kernel, {{"x", both}, {"y", both}}, Groups{1, 1, 1});
  EXPECT_THAT(both.read(), ElementsAre(0x04030201, 0x08070605));
  // Views that don't overlap need no atomic loads.
  EXPECT_THAT(kernel.compiled().program(Target::Wgsl)->code, testing::Not(testing::HasSubstr("atomicLoad")));
}

TEST_P(SlangStorage, VectorsOfThreeAreAtTheirByteOffsets) {
  static const Kernel kernel = test::compile_text("triples.slang", R"(
    ByteAddressBuffer x; RWByteAddressBuffer y;
    [numthreads(2, 1, 1)] void main(uint i : SV_GroupIndex) {
      y.Store3Aligned(12 * i, x.Load3Aligned(12 * (i + 1)));
      if (i == 0) y.Store3(24, x.Load3(12) * 10 + x.Load<uint3[2]>(24)[1]);
    })")
                                   .at(0);
  const auto y = output_from(std::vector<uint32_t>(9));
  run(kernel, {{"x", upload(std::vector<uint32_t>{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11})}, {"y", y}}, Groups{1, 1, 1});
  EXPECT_THAT(y.read(), ElementsAre(3, 4, 5, 6, 7, 8, 39, 50, 61));
}

TEST_P(SlangStorage, ArraysOfStructsAndMatricesHaveNoPadding) {
  static const Kernel kernel = test::compile_text("packed.slang", R"(
    struct Item { float a; float2 b; };
    ByteAddressBuffer x; RWStructuredBuffer<float> y;
    [numthreads(1, 1, 1)] void main() {
      y[0] = x.Load<Item[2]>(24)[1].b.y;
      y[1] = x.Load<float3x3[2]>(72)[1][1].z;
    })")
                                   .at(0);
  std::vector<float> x(36);
  for (size_t i = 0; i < x.size(); ++i) x[i] = static_cast<float>(i);
  const auto y = output_from(std::vector<float>(2));
  run(kernel, {{"x", upload(x)}, {"y", y}}, Groups{1, 1, 1});
  EXPECT_THAT(y.read(), ElementsAre(11, 32));
}

TEST_P(SlangStorage, Words) {
  const std::vector<uint32_t> x = test::random_words(kCount, 3);
  std::vector<uint32_t> shifted(size_t{2} * kCount);
  std::vector<uint32_t> mixed(size_t{3} * kCount);
  for (uint32_t i = 0; i < kCount; ++i) {
    shifted[i] = static_cast<uint32_t>(static_cast<int32_t>(x[i]) >> 1);
    shifted[i + kCount] = x[i] >> 1U;
    mixed[i] = std::bit_cast<uint32_t>(0.5F);
    mixed[i + kCount] = -i;
    mixed[i + (2 * kCount)] = 3 * i;
  }
  EXPECT_THAT(apply("words", std::vector<uint32_t>(shifted.size()), x), ElementsAreArray(shifted));
  const std::vector<float> sums = bytes_as<float>(apply("words_in_place", mixed));
  for (uint32_t i = 0; i < kCount; ++i) EXPECT_EQ(sums[i], 0.5 + (2 * i));
}

TEST_P(SlangStorage, AtomicAddLosesNothingAndGivesTheEarlierValue) {
  std::vector<float> seen = apply("add", std::vector<float>(kCount + 1));
  EXPECT_EQ(seen[0], kCount);
  std::ranges::sort(seen);
  for (uint32_t i = 0; i < kCount; ++i) EXPECT_EQ(seen[i], i);
  EXPECT_THAT(apply("add_among_words", std::vector<uint32_t>(2)), ElementsAre(std::bit_cast<uint32_t>(128.0F), kCount));
}

}  // namespace
}  // namespace spate
