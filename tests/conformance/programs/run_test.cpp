#include <algorithm>
#include <array>

#include "program_test.hpp"
#include "spate/compiler/targets/spirv/tools.hpp"

namespace spate::test {
namespace {

using Runs = BackendTest;
SPATE_ON_EVERY_BACKEND(Runs);

using Bytes = std::vector<uint8_t>;

struct Shape {
  std::string_view type;
  uint32_t bytes;
  uint32_t count;
};

constexpr uint32_t kInvocations = 5;
constexpr std::array<Shape, 12> kShapes{{{"f32", 4, 4},
                                         {"f32", 4, 6},
                                         {"f32", 4, 3},
                                         {"i32", 4, 8},
                                         {"f16", 2, 2},
                                         {"f16", 2, 4},
                                         {"f16", 2, 16},
                                         {"bf16", 2, 4},
                                         {"bf16", 2, 8},
                                         {"u64", 8, 2},
                                         {"vec2h", 4, 4},
                                         {"Pair", 8, 2}}};

/// Each way of reversing a buffer mixes runs with other accesses differently, and so is lowered differently.
constexpr std::array<std::string_view, 3> kReversals{
    R"(store_run(self.staged[1][at], reversed(load_run(self.x[at], self.n)))
       barrier()
       store_run(self.y[at], load_run(self.staged[1][mirror], self.n)))",
    R"(unroll for i in 0..self.n { self.staged[1][at + i] = self.x[at + self.n - 1 - i] }
       barrier()
       store_run(self.y[at], load_run(self.staged[1][mirror], self.n)))",
    R"(var run = load_run(self.x[at], self.n)
       run[0] = self.x[at]
       store_run(self.staged[1][at], run)
       store_run(self.y[at], run)
       barrier()
       for i in 0..self.n { self.y[at + i] = self.staged[1][mirror + self.n - 1 - i] })"};

Kernel reversal(const Shape& shape, std::string_view body, uint32_t padding = 0) {
  return kernel_with(fmt::format(R"(n: {1}  workgroup_size: {2}
      x: shader.buffer({0})  y: shader.buffer_rw({0})  staged: shader.workgroup(array({0}, {3}), 2)
      main: fn() {{
          let at = local_index() * self.n
          let mirror = ({2} - 1) * self.n - at
          {4}
      }})",
                                 shape.type, shape.count, kInvocations, (shape.count * kInvocations) + padding, body),
                     R"(let Pair = struct { a: f32  b: u32 }
                        let reversed = fn(run) {
                            var result = run
                            unroll for i in 0..len(run) { result[i] = run[len(run) - 1 - i] }
                            result
                        })");
}

class Reversing : public BackendTest {
 protected:
  /// Both views start `skew` bytes into their buffers.
  static void check(const Kernel& kernel, const Shape& shape, uint32_t skew) {
    SCOPED_TRACE(fmt::format("runs of {} {} from byte {}", shape.count, shape.type, skew));
    const size_t elements = size_t{shape.count} * kInvocations;
    const size_t length = elements * shape.bytes;
    Bytes x;
    // No float of these bytes is a NaN.
    for (const uint32_t word : random_words(skew + length, 1)) x.push_back(8 + (word % 0x70));
    Bytes expected(x.size(), 0xFF);
    for (size_t i = 0; i < elements; ++i) {
      std::copy_n(&x[skew + ((elements - 1 - i) * shape.bytes)], shape.bytes, &expected[skew + (i * shape.bytes)]);
    }
    const auto y = output<uint8_t>(x.size());
    run(kernel, {{"x", upload(x).view(skew, length)}, {"y", y.view(skew, length)}}, kOneGroup);
    EXPECT_EQ(y.read(), expected);
  }
};
SPATE_ON_EVERY_BACKEND(Reversing);

TEST_P(Reversing, ByRunsKeepsEveryBit) {
  static const auto cases = [] {
    std::vector<std::pair<Kernel, Shape>> all;
    for (const Shape& shape : kShapes) {
      for (const std::string_view body : kReversals) all.emplace_back(reversal(shape, body), shape);
    }
    return all;
  }();
  for (const auto& [kernel, shape] : cases) check(kernel, shape, 48);
}

TEST_P(Reversing, ByRunsNeedsNoAlignedRow) {
  for (const Shape& shape : {kShapes[0], kShapes[6]}) {
    for (const uint32_t padding : {1, 2}) check(reversal(shape, kReversals[0], padding), shape, 0);
  }
}

TEST_P(Reversing, ByRunsNeedsNoAlignedView) {
  for (const Shape& shape : {kShapes[0], kShapes[8]}) check(reversal(shape, kReversals[0]), shape, shape.bytes);
}

TEST_P(Runs, AreOrderedWithOtherAccessesToTheirBytes) {
  static const Kernel kernel = kernel_with(R"(
      y: shader.buffer_rw(f16)  at: shader.uniform(u32)  workgroup_size: 1
      main: fn() {
          self.y[self.at] = 1
          var run = load_run(self.y[0], 8)
          self.y[self.at] = 2
          run[0] = run[3] + 4
          store_run(self.y[0], run)
          self.y[7] = self.y[self.at] + self.y[0]
      })");
  const auto y = output_from(std::vector<Half>(8));
  run(kernel, {{"y", y}, {"at", 3U}}, kOneGroup);
  std::vector<float> values;
  for (const Half half : y.read()) values.push_back(half.value());
  EXPECT_THAT(values, ElementsAre(5, 0, 0, 1, 0, 0, 0, 6));
}

TEST(RunChecks, EveryTargetMovesSixteenBytesAtOnce) {
  const Kernel kernel = reversal({"f16", 2, 8}, kReversals[0]);
  const auto code = [&](Target target) { return kernel.compiled().program(target)->code; };
  EXPECT_THAT(code(Target::Cuda), AllOf(HasSubstr("<const vec4u&>(x["), HasSubstr("<vec4u&>(y["),
                                        HasSubstr("<const vec4u&>(staged["), HasSubstr("<vec4u&>(staged[")));
  EXPECT_THAT(code(Target::Wgsl), AllOf(HasSubstr("x: array<vec4u>"), HasSubstr("y: array<vec4u>"),
                                        HasSubstr("staged: array<array<vec4u, 5>, 2>")));
  EXPECT_THAT(targets::spirv::disassemble(code(Target::Spirv)),
              AllOf(HasSubstr("Aligned 16"), Not(HasSubstr("Aligned 2")), HasSubstr("%_ptr_Workgroup_v4uint")));
}

TEST(RunChecks, TheCheckerReportsAnIndexThatIsNoMultipleOfTheCount) {
  const Kernel kernel = kernel_with(R"(
      y: shader.buffer_rw(u32)  at: shader.uniform(u32)  workgroup_size: 1
      main: fn() { store_run(self.y[0], load_run(self.y[self.at], 4)) })");
  const auto fault_at = [&](uint32_t at) {
    Device& device = Device::shared(Backend::Cpu);
    Recorder recorder(device);
    recorder.dispatch(kernel, {{"y", device.upload(Words(10))}, {"at", at}}, kOneGroup);
    return refusal([&] { recorder.finish().run(); });
  };
  EXPECT_EQ(fault_at(4), "");
  EXPECT_THAT(fault_at(2), HasSubstr("the index of this load_run must be a multiple of 4"));
  EXPECT_THAT(fault_at(8), HasSubstr("out of bounds"));
}

TEST(RunChecks, TheCompilerRefusesWhatCanBeNoRun) {
  const auto fault_in = [](std::string_view code) {
    return refusal([&] {
      kernel_with(fmt::format("x: shader.buffer(f32)  w: shader.workgroup(f32, 6)  main: fn() {{ {} }}", code));
    });
  };
  EXPECT_THAT(fault_in("let a = load_run(self.x, 4)"), HasSubstr("a run starts at an element"));
  EXPECT_THAT(fault_in("var a = array(f32, 4)\nlet b = load_run(a[0], 4)"), HasSubstr("a run starts at an element"));
  EXPECT_THAT(fault_in("let a = load_run(self.x[2], 4)"), HasSubstr("a multiple of 4, not at 2"));
  EXPECT_THAT(fault_in("let a = load_run(self.w[4], 4)"), HasSubstr("doesn't fit in an array of 6"));
  EXPECT_THAT(fault_in("store_run(self.x[0], array(f32, 4))"), HasSubstr("read-only"));
  EXPECT_THAT(fault_in("store_run(self.w[0], vec4f(0))"), HasSubstr("takes an array"));
  EXPECT_THAT(fault_in("store_run(self.w[0], array(u32, 2))"), HasSubstr("array(f32, 2)"));
}

}  // namespace
}  // namespace spate::test
