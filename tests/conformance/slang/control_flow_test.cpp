#include <fmt/format.h>
#include <gmock/gmock.h>

#include "spate/tests/harness/backend_test.hpp"
#include "spate/tests/support/paths.hpp"
#include "spate/tests/support/spirv_tools.hpp"

namespace spate {
namespace {

using uint = uint32_t;
constexpr uint kInputs = 32;

/// The body of a function from x to a number, which is at once C++, Slang and GLSL.
struct Shape {
  const char* name;
  const char* text;
  uint (*expected)(uint);
};
#define FALL_THROUGH [[fallthrough]]
#define SHAPE(name, ...) \
  Shape { #name, #__VA_ARGS__, [](uint x)->uint __VA_ARGS__ }

// clang-format off
const std::vector<Shape> kShapes{
    SHAPE(early_returns, {
      if (x < 3u) return 1u;
      uint r = x * 3u;
      if (x % 2u == 0u) { if (x % 3u == 0u) return r; r += 5u; } else { r += 7u; }
      if (r > 70u) return r + 1u;
      return r * 2u;
    }),
    SHAPE(break_and_continue, {
      uint r = 0u;
      for (uint i = 0u; i < 20u; ++i) {
        if (i == x) break;
        if (i % 3u == 0u) { if (x % 2u == 0u) continue; r += 100u; }
        r = r * 3u + i;
      }
      return r;
    }),
    SHAPE(do_while, {
      uint r = 1u; uint i = 0u;
      do { ++i; if (i % 4u == x % 4u) continue; r += i * i; if (r > 300u) break; } while (i < x);
      return r * 100u + i;
    }),
    SHAPE(return_from_nested_loops, {
      uint r = 0u;
      for (uint i = 0u; i < 5u; ++i) {
        for (uint j = 0u; j < 5u; ++j) { if (i * j == x) return r + 1000u; r += j; }
        r *= 2u;
      }
      return r;
    }),
    SHAPE(value_leaves_its_loop, {
      uint last; uint i = x;
      while (true) { last = i * i + 1u; if (last % 5u == 0u) break; ++i; }
      return last;
    }),
    SHAPE(variables_swap, {
      uint a = 1u; uint b = 2u; uint c = 3u;
      for (uint i = 0u; i < x; ++i) { uint t = a; a = b; b = c; c = t + (a & 1u); }
      return a * 10000u + b * 100u + c;
    }),
    SHAPE(variable_reset_after_use, {
      uint r = 0u; uint carry = x;
      for (uint i = 0u; i < 4u; ++i) { r = r * 7u + carry; carry = 1u; if (i == x % 4u) carry += r; }
      for (uint i = 0u; i < 3u; ++i) r += i;
      return r;
    }),
    SHAPE(switch_in_loop, {
      uint r = 0u;
      for (uint i = 0u; i < 6u; ++i) {
        switch ((x + i) % 7u) {
          case 0u: continue;
          case 1u: case 4u: r += 3u; break;
          case 2u: if (x > 15u) break; r *= 5u; break;
          case 5u: if (i > 3u) return r; break;
          default: r ^= 9u; break;
        }
        r += i;
      }
      return r;
    }),
    SHAPE(long_switch, {
      switch (x) {
        case 0u: return 5u; case 2u: return 7u; case 3u: return 11u; case 5u: return 13u; case 8u: return 17u;
        case 9u: return 19u; case 12u: return 23u; case 20u: return 29u; case 21u: return 31u; case 30u: return 37u;
        default: return x;
      }
    }),
    SHAPE(short_circuits, {
      uint n = 0u;
      bool a = x > 4u && ++n > 0u && x % 2u == 1u;
      bool b = x % 3u == 0u || ++n > 1u;
      return n * 100u + (a ? 10u : 20u) + (b ? (x > 9u ? 1u : 2u) : x);
    }),
    SHAPE(local_array, {
      uint a[4];
      for (uint i = 0u; i < 4u; ++i) a[i] = i * x;
      uint k = 0u;
      while (k < 3u && a[k] < 20u) ++k;
      a[k] += 1u;
      return a[x % 4u] * 10u + k;
    }),
    SHAPE(fall_through, {
      uint r = 1u;
      switch (x % 6u) {
        case 1u: r += 2u; FALL_THROUGH;
        case 2u: r *= 3u; if (x > 12u) break; FALL_THROUGH;
        default: r += 5u; FALL_THROUGH;
        case 4u: r *= 7u; break;
        case 5u: r = 0u; break;
      }
      return r;
    }),
    SHAPE(fall_into_break, {
      uint r = 1u;
      for (uint i = 0u; i < 3u; ++i) {
        switch ((x + i) % 5u) {
          case 0u: r = r * 3u + i; FALL_THROUGH;
          case 1u: break;
          case 2u: if (x > 9u) continue; r += 4u; FALL_THROUGH;
          case 3u: r *= 5u; break;
          default: break;
        }
        r += 2u;
      }
      return r;
    }),
};
// clang-format on

/// Calls each shape twice: as a function, and with a parameter that forces inlining.
std::string kernel_text(std::string_view declarations, std::string_view entry) {
  std::string functions;
  std::string calls;
  for (size_t index = 0; index < kShapes.size(); ++index) {
    const Shape& shape = kShapes[index];
    functions += fmt::format("uint {0}(uint x) {1}\nuint {0}_inlined(inout uint x) {1}\n", shape.name, shape.text);
    calls += fmt::format("y[{1}u + t] = {0}(t); y[{2}u + t] = {0}_inlined(copy);\n", shape.name, 2 * index * kInputs,
                         ((2 * index) + 1) * kInputs);
  }
  return fmt::format("{}\n#define FALL_THROUGH\n{}{}\nuint copy = t;\n{}}}", declarations, functions, entry, calls);
}

Kernel compile_binary(std::string_view bytes) {
  const test::ScratchFolder folder;
  return test::compile_file(folder.write("shapes.spv", bytes)).at(0);
}

std::string glsl_binary() {
  return test::compile_glsl(
      kernel_text("#version 450\nlayout(local_size_x = 32) in; layout(binding = 0) buffer Y { uint y[]; };",
                  "void main() { uint t = gl_LocalInvocationIndex;"));
}

class SlangControlFlow : public test::BackendTest {
 protected:
  static void expect_shapes(const Kernel& kernel) {
    const auto y = output<uint>(2 * kShapes.size() * kInputs);
    run(kernel, {{"y", y}}, Groups{1, 1, 1});
    const std::vector<uint> actual = y.read();
    for (size_t row = 0; row < 2 * kShapes.size(); ++row) {
      std::vector<uint> expected(kInputs);
      for (uint x = 0; x < kInputs; ++x) expected[x] = kShapes[row / 2].expected(x);
      EXPECT_THAT(std::span(actual).subspan(row * kInputs, kInputs), testing::ElementsAreArray(expected))
          << kShapes[row / 2].name << (row % 2 == 1 ? ", inlined" : "");
    }
  }
};
SPATE_ON_EVERY_BACKEND(SlangControlFlow);

TEST_P(SlangControlFlow, FromSlang) {
  static const std::vector<Kernel> kernels = test::compile_text(
      "shapes.slang",
      kernel_text("RWStructuredBuffer<uint> y;", "[numthreads(32, 1, 1)] void main(uint t : SV_GroupIndex) {"));
  expect_shapes(kernels.at(0));
}

TEST_P(SlangControlFlow, FromGlslangWithVariablesAndWithPhis) {
  if (!test::has_spirv_tools()) GTEST_SKIP() << "glslang, spirv-as or spirv-opt was not found";
  static const Kernel plain = compile_binary(glsl_binary());
  static const Kernel optimised = compile_binary(test::optimise_spirv(glsl_binary()));
  expect_shapes(plain);
  expect_shapes(optimised);
}

}  // namespace
}  // namespace spate
