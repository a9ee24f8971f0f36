// Faults that random kernels have found, each at its smallest.

#include <bit>
#include <cmath>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "spate/tests/cuda_shim/shim.hpp"
#include "spate/tests/harness/backend_test.hpp"

namespace spate::test {
namespace {

using testing::ElementsAre;

using Found = BackendTest;
SPATE_ON_EVERY_BACKEND(Found);

TEST_P(Found, ExactArithmeticWithAComputedZeroKeepsSignsAndNans) {
  static const Kernel kernel = compile_splash(R"({ zeros: {
      precise_math: true
      x: shader.buffer(f32)
      y: shader.buffer_rw(u32)
      main: fn() {
          self.y[0] = asuint(self.x[0] * sign(self.x[1]))
          self.y[1] = asuint(self.x[0] * f32(self.x[1] > 1))
          self.y[2] = asuint(-self.x[1] + step(1, self.x[1]))
          self.y[3] = u32(is_nan(self.x[2] * select(self.x[1] > 1, 1.0, 0.0)))
      }
  } })");
  const auto y = output<uint32_t>(4);
  run(kernel, {{"x", upload<float>({-3, 0, INFINITY})}, {"y", y}}, Groups{1, 1, 1});
  constexpr auto kMinusZero = std::bit_cast<uint32_t>(-0.0F);
  EXPECT_THAT(y.read(), ElementsAre(kMinusZero, kMinusZero, 0, 1));
}

TEST_P(Found, ExactModeKeepsNansInDifferencesAndTheSignsOfZeros) {
  static const Kernel kernel = compile_splash(R"({ edges: {
      precise_math: true
      x: shader.buffer(f32)
      y: shader.buffer_rw(u32)
      main: fn() {
          let i = local_index()
          let infinite = self.x[i]
          self.y[0] = u32(is_nan(infinite - infinite))
          self.y[1] = u32(is_nan(fract(ceil(infinite))))
          self.y[2] = asuint(min(vec2f(3.0, -0.0), vec2f(infinite)).y) >> 31
          self.y[3] = asuint(f32(sign(f16(self.x[i + 1]))))
          self.y[4] = asuint(select(self.x[i + 2] < 0, -1.0, 0.0))
      }
  } })");
  const auto y = output<uint32_t>(5);
  run(kernel, {{"x", upload<float>({INFINITY, -0.0F, NAN})}, {"y", y}}, Groups{1, 1, 1});
  EXPECT_THAT(y.read(), ElementsAre(1, 1, 1, 0, 0));
}

TEST_P(Found, OnlyTheEndOfAWideUniformIsRead) {
  static const Kernel kernel = compile_splash(R"({ last: {
      wide: shader.uniform(vec4u64)
      y: shader.buffer_rw(u64)
      main: fn() { self.y[0] = self.wide.z }
  } })");
  const auto y = output<uint64_t>(1);
  run(kernel, {{"wide", std::array<uint64_t, 4>{1, 2, 0x300000004, 5}}, {"y", y}}, Groups{1, 1, 1});
  EXPECT_THAT(y.read(), ElementsAre(0x300000004));
}

TEST_P(Found, EachComponentOfAWideVectorHasItsOwnDivisor) {
  for (const char* scalar : {"u64", "i64"}) {
    for (const char symbol : {'%', '/'}) {
      const Kernel kernel = compile_splash(fmt::format(R"({{ divide: {{
          x: shader.buffer(vec4{0})
          y: shader.buffer_rw(vec2{0})
          turns: shader.uniform(u32)
          main: fn() {{
              let x = self.x[local_index()]
              var product = vec2{0}(x.w, x.z)
              for i in local_index()..self.turns {{ product *= (vec2{0}({0}(17163997)) {1} x.zw) + x.xy }}
              self.y[0] = product
              unroll for i in 1..3 {{ self.y[i] = self.x[local_index()].zz {1} vec2{0}({0}(26818058), {0}(63)) }}
          }}
      }} }})",
                                                       scalar, symbol));
      const auto of = [&](uint64_t a, uint64_t b) { return symbol == '%' ? a % b : a / b; };
      constexpr uint64_t kZ = 0x123456789;
      const auto y = output<uint64_t>(6);
      run(kernel, {{"x", upload<uint64_t>({1, 2, kZ, 65})}, {"y", y}, {"turns", 1U}}, Groups{1, 1, 1});
      EXPECT_THAT(y.read(), ElementsAre(65 * (of(17163997, kZ) + 1), kZ * (of(17163997, 65) + 2), of(kZ, 26818058),
                                        of(kZ, 63), of(kZ, 26818058), of(kZ, 63)))
          << scalar << symbol;
    }
  }
}

TEST_P(Found, TwoRemaindersOfOneWideNumberDifferInAFunction) {
  static const Kernel kernel = compile_splash(R"({ divide: {
      workgroup_size: 2
      x: shader.buffer(vec2u64)
      y: shader.buffer_rw(vec4u64)
      work: fn(i: u32) {
          let divisors = vec4u64(u64(26818058), u64(63), u64(0xfffffffffffffc02), u64(0x8d0f2cbe42))
          unroll for turn in 0..2 {
              self.y[2 * i + turn] = self.x[2].yyxy - (self.x[2].xxyx - self.x[i].yyxx % divisors)
          }
      }
      main: fn() { self.work(local_index()) }
  } })");
  constexpr uint64_t kX = 0xabcdef012345;
  constexpr uint64_t kY = 0x123456789;
  const auto y = output<uint64_t>(16);
  run(kernel, {{"x", upload<uint64_t>({kX, kY, kX, kY, 7, 7})}, {"y", y}}, Groups{1, 1, 1});
  std::vector<uint64_t> expected;
  for (int i = 0; i < 4; ++i) expected.append_range(std::array{kY % 26818058, kY % 63, kX, kX % 0x8d0f2cbe42});
  EXPECT_EQ(y.read(), expected);
}

TEST_P(Found, ADivisorWithAComponentOfOneDividesTheOthers) {
  static const Kernel kernel = compile_splash(R"({ divide: {
      x: shader.buffer(vec4i)
      y: shader.buffer_rw(vec4i)
      main: fn() {
          let x = self.x[local_index()]
          self.y[0] = x % vec4i(8572300, 33, -813664320, 0)
          self.y[1] = x / vec4i(63, 832, -1924332740, 16777217) / vec4i(1, 0, 0, -2147483647)
          self.y[2] = (x.zzyy * x.xyyx) % vec4i(-1, 2147483647, 0, 0)
      }
  } })");
  const auto y = output<int32_t>(12);
  run(kernel, {{"x", upload<int32_t>({2, 1700, 5, 1330000000})}, {"y", y}}, Groups{1, 1, 1});
  EXPECT_THAT(y.read(), ElementsAre(2, 17, 5, 0, 0, 2, 0, 0, 0, 8500, 0, 0));
}

TEST_P(Found, TheSizeOfTheLowestIntegerIsDividedAsANegativeNumber) {
  static const Kernel kernel = compile_splash(R"({ divide: {
      x: shader.buffer(i32)
      y: shader.buffer_rw(i32)
      main: fn() {
          self.y[0] = abs(self.x[0]) % self.x[1]
          self.y[1] = abs(self.x[0]) / self.x[1]
          self.y[2] = abs(-self.x[1])
      }
  } })");
  const auto y = output<int32_t>(3);
  run(kernel, {{"x", upload<int32_t>({INT32_MIN, 1000})}, {"y", y}}, Groups{1, 1, 1});
  EXPECT_THAT(y.read(), ElementsAre(-648, -2147483, 1000));
}

TEST_P(Found, ANanFailsComparisonsThatEveryNumberPasses) {
  static const Kernel kernel = compile_splash(R"({ compare: {
      x: shader.buffer(f32)
      y: shader.buffer_rw(u32)
      main: fn() {
          unroll for i in 0..2 {
              let x = self.x[i]
              let whole = ceil(x)
              let tests = array(step(-2.0, abs(x)) == 1.0, x * x >= 0.0, -abs(x) < 2.0, exp2(x) > -1.0,
                                !(whole != whole), whole <= whole)
              var bits = 0u
              unroll for test in 0..len(tests) { bits |= u32(tests[test]) << test }
              self.y[i] = bits
          }
      }
  } })");
  const auto y = output<uint32_t>(2);
  run(kernel, {{"x", upload<float>({NAN, -3.5F})}, {"y", y}}, Groups{1, 1, 1});
  EXPECT_THAT(y.read(), ElementsAre(0, 0b111111));
}

TEST_P(Found, TheLowWordOfALargeFloatWraps) {
  static const Kernel kernel = compile_splash(R"({ convert: {
      x: shader.buffer(f32)
      y: shader.buffer_rw(i32)
      main: fn() {
          self.y[0] = i32(u64(self.x[0]))
          self.y[1] = i32(i64(-self.x[0]))
      }
  } })");
  const auto y = output<int32_t>(2);
  run(kernel, {{"x", upload<float>({0x1p33F + 0x1p12F})}, {"y", y}}, Groups{1, 1, 1});
  EXPECT_THAT(y.read(), ElementsAre(4096, -4096));
}

TEST_P(Found, AnExactFunctionOfAConstantHasTheBitsThatItHasAtRunTime) {
  static const Kernel kernel = compile_splash(R"({ power: {
      precise_math: true
      x: shader.buffer(f32)
      y: shader.buffer_rw(u32)
      main: fn() {
          let constants = exp2(vec2f(0.5695009231567383, -6.8682846149707e+29))
          self.y[0] = asuint(select(self.x[0] < 0, vec2f(1.0), constants).x)
          self.y[1] = asuint(exp2(self.x[0]))
      }
  } })");
  const auto y = output<uint32_t>(2);
  run(kernel, {{"x", upload<float>({0.5695009231567383F})}, {"y", y}}, Groups{1, 1, 1});
  EXPECT_THAT(y.read(), ElementsAre(0x3fbdf40b, 0x3fbdf40b));
}

TEST_P(Found, TheLowestBitOfOneComponentIsReadFromItsPlace) {
  // The division's branch parts each load from its use, which is when NVIDIA's Vulkan driver narrows it.
  static const Kernel kernel = compile_splash(R"({ parity: {
      workgroup_size: 4
      x: shader.buffer(vec4u)
      others: shader.buffer(vec4u)
      wide: shader.buffer(u64)
      y: shader.buffer_rw(u32)
      choose: fn(v: vec4u) -> u32 { return vec2u(9u, 700u)[v.y % 2] }
      main: fn() {
          let i = local_index()
          let direct = self.x[i]
          let passed = self.others[i]
          if self.wide[i] > 1 { self.y[8 + i] = u32(self.wide[0] / self.wide[i]) }
          self.y[i] = 9 + direct.z % 2 * 691
          self.y[4 + i] = self.choose(passed)
      }
  } })");
  std::vector<uint32_t> x(64);
  std::ranges::copy(std::array{0U, 3U, 5U, 0U, 0U, 2U, 1U, 0U, 0U, 1U, 6U, 0U, 0U, 0U, 7U, 0U}, x.begin());
  const auto y = upload(std::vector<uint32_t>(12));
  run(kernel, {{"x", upload(x)}, {"others", upload(x)}, {"wide", upload<uint64_t>({60, 1, 7, 0})}, {"y", y}},
      Groups{1, 1, 1});
  EXPECT_THAT(device().download(y), ElementsAre(700, 700, 9, 700, 700, 9, 700, 9, 1, 0, 8, 0));
}

TEST_P(Found, AHalfStaysRoundedWhereverItIsKept) {
  static const Kernel kernel = compile_splash(R"({ kept: {
      x: shader.buffer(f32)
      y: shader.buffer_rw(f32)
      halves: shader.buffer_rw(f16)
      near: shader.workgroup(f16, 1)
      narrow: fn(x: f32) -> f16 { return f16(x) }
      widen: fn(x: f16) -> f32 { return f32(x) }
      main: fn() {
          var own = array(f16, 2)
          own[1] = f16(self.x[0])
          self.near[0] = f16(self.x[1])
          self.halves[0] = f16(self.x[2])
          self.y[0] = f32(own[1])
          self.y[1] = f32(self.near[0])
          self.y[2] = f32(self.halves[0])
          self.y[3] = f32(self.narrow(self.x[3]))
          self.y[4] = self.widen(f16(self.x[4]))
          self.y[5] = f32(select(self.x[0] > 0, f16(self.x[5]), 1h))
      }
  } })");
  const auto y = output<float>(6);
  run(kernel,
      {{"x", upload<float>({2049, 2051, 4097, 4099, 8195, 8197})}, {"y", y}, {"halves", upload<uint16_t>({0, 0})}},
      Groups{1, 1, 1});
  EXPECT_THAT(y.read(), ElementsAre(2048, 2052, 4096, 4100, 8192, 8200));
}

TEST_P(Found, BoolsInWorkgroupMemoryKeepTheirValues) {
  static const Kernel kernel = compile_splash(R"(
    let Marked = struct { flags: vec2b, number: u32 }
    { flags: {
      workgroup_size: 64
      x: shader.buffer(u32)
      y: shader.buffer_rw(u32)
      odd: shader.workgroup(array(bool, 64), 2)
      marked: shader.workgroup(Marked, 64)
      main: fn() {
          let i = local_index()
          for row in 0..2 { self.odd[row][i] = (self.x[i] + row) % 2 == 1 }
          self.marked[i] = Marked(vec2b(self.x[i] > 9, true), i)
          barrier()
          let other = self.marked[63 - i]
          self.y[i] = u32(self.odd[1][63 - i]) + 2 * u32(other.flags.x) + 4 * u32(self.marked[0].flags.y)
      }
  } })");
  std::vector<uint32_t> x(64);
  std::vector<uint32_t> expected(64);
  for (uint32_t i = 0; i < 64; ++i) {
    x[i] = i;
    expected[63 - i] = ((i + 1) % 2) + (i > 9 ? 2 : 0) + 4;
  }
  const auto y = output<uint32_t>(64);
  run(kernel, {{"x", upload(x)}, {"y", y}}, Groups{1, 1, 1});
  EXPECT_EQ(y.read(), expected);
}

TEST(FoundInWgsl, AnInputHalfIsWidenedAsItIs) {
  const auto rounds = [](std::string_view change) {
    const Kernel kernel = compile_splash(fmt::format(R"({{ widen: {{
        x: shader.buffer(f16)
        y: shader.buffer_rw(f32)
        second: fn(run) {{ return f32(run[1]) }}
        main: fn() {{
            var run = load_run(self.x[0], 8)
            {}
            self.y[0] = self.second(run)
        }}
    }} }})",
                                                     change));
    return kernel.compiled().program(Target::Wgsl)->code.contains("round_to_f16");
  };
  EXPECT_FALSE(rounds("run[1] = run[2]"));
  EXPECT_TRUE(rounds("run[1] *= run[2]"));
}

TEST(FoundInCuda, AVec3OfAnArrayIsAnOrdinaryVector) {
  if (!CudaShim::is_available()) GTEST_SKIP() << "there is no C++ compiler";
  const Kernel kernel = compile_splash(R"({ choose: {
      x: shader.buffer(vec3i)
      y: shader.buffer_rw(vec3u)
      main: fn() {
          let copies = array(self.x[0], self.x[1])
          self.y[0] = vec3u(select(self.x[0].x > 0, self.x[1], vec3i(7)))
          self.y[1] = vec3u(select(self.x[0].x < 0, vec3i(7), copies[self.x[0].x - 1]))
          self.y[2] = bitcast(vec3u, self.x[1])
      }
  } })");
  alignas(16) std::array<int32_t, 8> x{1, 2, 3, 0, 4, 5, 6, 0};
  alignas(16) std::array<uint32_t, 12> y{};
  CudaShim(std::span(kernel.compiled().program(Target::Cuda), 1))
      .run(0, {.arguments = {std::as_writable_bytes(std::span(x)), std::as_writable_bytes(std::span(y))}});
  EXPECT_THAT(y, ElementsAre(4, 5, 6, 0, 1, 2, 3, 0, 4, 5, 6, 0));
}

TEST_P(Found, NvidiasCompilersKeepSignsAndRoundings) {
  static const Kernel kernel = compile_splash(R"({ folds: {
      precise_math: true
      x: shader.buffer(f32)
      y: shader.buffer_rw(u32)
      main: fn() {
          self.y[0] = asuint(-step(1, self.x[0]))
          self.y[1] = asuint(sign(self.x[0]))
          self.y[2] = asuint(unpack_half2(u32(self.x[0] == 0)).x)
          // With fused squares the last place differs.
          self.y[3] = asuint(length(vec3f(self.x[1], self.x[2], self.x[3])))
      }
  } })");
  const std::vector<float> x{0, 0.1F, 0.1F, 0.9F};
  const auto y = output<uint32_t>(4);
  run(kernel, {{"x", upload(x)}, {"y", y}}, Groups{1, 1, 1});
  const auto bits = [](float value) { return std::bit_cast<uint32_t>(value); };
  EXPECT_THAT(y.read(), ElementsAre(bits(-0.0F), 0, bits(0x1p-24F),
                                    bits(std::sqrt((x[1] * x[1]) + (x[2] * x[2]) + (x[3] * x[3])))));
}

}  // namespace
}  // namespace spate::test
