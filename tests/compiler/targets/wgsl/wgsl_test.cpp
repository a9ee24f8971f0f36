#include <fmt/format.h>
#include <gmock/gmock.h>

#include "spate/compiler/base/diagnostics.hpp"
#include "spate/compiler/targets/emit.hpp"
#include "spate/tests/emitter_cases/cases.hpp"
#include "spate/tests/harness/backend_test.hpp"
#include "spate/tests/support/snapshot.hpp"

namespace spate::test {
namespace {

using testing::HasSubstr;
using testing::Not;

const Program& wgsl_of(const Case& example) { return *example.kernel.compiled().program(Target::Wgsl); }

/// A kernel over a buffer `y` of u32 and a workgroup array `w`.
Case case_with(const std::string& body) {
  return cases_in(
             "{ k: { workgroup_size: 8, y: shader.buffer_rw(u32), w: shader.workgroup(u32, 8)\n"
             "main: fn() { let i = global_id().x\n" +
             body + " } } }")
      .at(0);
}

TEST(WgslText, MatchesTheSnapshots) {
  for (const Case& example : cases_of("readable"))
    expect_snapshot("wgsl/" + example.name() + ".wgsl", wgsl_of(example).code);
}

TEST(WgslText, EnablesSubgroupsOnlyForBrowsers) {
  const Case example = case_with("self.y[i] = subgroup_add(i)");
  EXPECT_THAT(wgsl_of(example).code, Not(HasSubstr("enable subgroups")));
  EXPECT_THAT(targets::emit(example.module, Target::Wgsl, {.browser = true}).code, HasSubstr("enable subgroups;"));
}

TEST(WgslText, OrdersBuffersOnlyWhereABarrierCanComeBetweenAccesses) {
  const auto orders_buffers = [](const std::string& body) {
    return wgsl_of(case_with(body)).code.contains("storageBarrier");
  };
  EXPECT_FALSE(orders_buffers("self.w[i % 8] = i\n barrier()\n self.y[i] += self.w[0]"));
  EXPECT_TRUE(orders_buffers("self.y[i] = i\n barrier()\n self.y[i ^ 1] = 2"));
  EXPECT_TRUE(orders_buffers("for turn in 0..2 { barrier()\n self.y[i ^ turn] = turn }"));
}

TEST(WgslText, RefusesNestingThatBrowsersWould) {
  std::string body = "self.y[i] = 1";
  for (int depth = 0; depth < 61; ++depth) body = fmt::format("if i > {} {{ {} }}", depth, body);
  const Case example = case_with(body);
  EXPECT_THAT([&] { targets::emit(example.module, Target::Wgsl, {.browser = true}); },
              testing::ThrowsMessage<SourceError>(HasSubstr("WGSL allows 60 nested branches and loops, not 61")));
}

class OnWgpu : public BackendTest {
 protected:
  static void expect_right(const Case& example) {
    EXPECT_NO_THROW(example.expect_right(example.run_on(device()), device().info().largest_subgroup)) << example.name();
  }
};
INSTANTIATE_TEST_SUITE_P(, OnWgpu, testing::Values(Backend::WebGpu), backend_label);

TEST_P(OnWgpu, EveryCaseGivesWhatTheInterpreterGives) {
  for (const std::string_view file : kCaseFiles) {
    for (const Case& example : cases_of(file)) expect_right(example);
  }
}

TEST_P(OnWgpu, TakesAChainOfAnyLength) {
  std::string sum = "i";
  for (int term = 0; term < 600; ++term) sum += " + i * " + std::to_string(term + 2);
  expect_right(case_with("self.y[i] = " + sum));
}

TEST_P(OnWgpu, StoresAComponentWithoutItsNeighbours) {
  // No software driver rewrites the whole vector, so only the text can show this.
  const std::vector<Case> cases = cases_in(R"(
      let Pair = struct { id: u32, at: vec2f }
      let parts = {
          workgroup_size: 8
          y: shader.buffer_rw(vec4u)
          w: shader.workgroup(self.Element, 4)
          part: fn(i) { return self.w[i / 2][i % 2] }
          put: fn(i) { self.w[i / 2][i % 2] = type_of(self.Element().x)(i) }
          main: fn() {
              self.put(local_index())
              barrier()
              self.y[global_id().x / 4][global_id().x % 4] = u32(self.part(7 - local_index()))
          }
      }
      {
          floats: parts{ Element: vec3f }
          halves: parts{ Element: vec2h }
          brains: parts{ Element: vec2bf16 }
          flags: parts{ Element: vec2b }
          wide: parts{ Element: vec2u64 }
          members: parts{
              Element: Pair
              part: fn(i) { return self.w[i / 2].at[i % 2] }
              put: fn(i) { self.w[i / 2].at[i % 2] = f32(i) }
          }
      })");
  for (const Case& example : cases) {
    EXPECT_THAT(wgsl_of(example).code, Not(testing::ContainsRegex(R"(array<(vec4u|vec3f|vec2h|vec2<bool>|Pair))")));
    EXPECT_THAT(wgsl_of(example).code, Not(HasSubstr("][")));
    expect_right(example);
  }
}

TEST_P(OnWgpu, TakesLongStepsAndCopiesOfAtomicArrays) {
  const Case changed = case_beyond_splash();
  EXPECT_THAT(targets::emit(changed.module, Target::Wgsl).code, HasSubstr("continuing {"));
  expect_right(changed);
}

}  // namespace
}  // namespace spate::test
