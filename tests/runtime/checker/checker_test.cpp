// What the cpu back end reports, through the real program.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "spate/tests/support/paths.hpp"
#include "spate/tests/support/process.hpp"
#include "spate/tests/support/snapshot.hpp"

namespace spate {
namespace {

using testing::HasSubstr;
using Words = std::vector<std::string>;

/// Runs `body` in workgroups of 8. Its first line is line 5.
test::Finished check(std::string_view body, const Words& options = {}) {
  const test::ScratchFolder folder;
  const auto source = folder.write("k.splash", fmt::format(R"({{ k: {{ workgroup_size: 8
  x: shader.buffer(u32)  y: shader.buffer_rw(u32)  tile: shader.workgroup(u32, 8)  quads: shader.workgroup(vec4u, 2)
  wait: fn() {{ barrier() }}
  main: fn() {{ let i = local_index()
{}
}} }} }})",
                                                           body));
  Words command{test::program_path("spate"), "run", source, "k", "--backend", "cpu", "y=zeros:8", "--print", "y"};
  command.insert(command.end(), options.begin(), options.end());
  test::Finished done = test::run_process(command);
  const std::string prefix = folder.path() / "";
  for (size_t at = 0; (at = done.err.find(prefix)) != std::string::npos;) done.err.erase(at, prefix.size());
  return done;
}

struct Case {
  std::string_view body;
  std::string expected;
  Words options;
};

TEST(Checker, ReportsEachKindOfFault) {
  const std::vector<Case> cases{
      {"self.tile[i] = i\nself.y[i] = self.tile[7 - i]",
       "data race on `tile[7]`: invocation (0, 0, 0) of workgroup (0, 0, 0) reads it here, and invocation (7, 0, 0) of "
       "workgroup (0, 0, 0) writes it at k.splash:5:"},
      // The read runs first here, and the fault is still the race.
      {"if i == 1 { self.y[0] = self.tile[0] }\nif i == 0 { self.tile[0] = 1 }", "data race on `tile[0]`"},
      // The last reader is the writer, so only an earlier reader shows the race.
      {"self.tile[i] = i\nbarrier()\nself.y[i] = self.tile[7]\nif i == 7 { self.tile[7] = 0 }",
       "data race on `tile[7]`"},
      {"self.tile[i] = i\nbarrier()\nself.y[i] = self.tile[0]\nif i == 0 { self.tile[0] = 1 }",
       "data race on `tile[0]`"},
      {"self.y[0] = i", "data race on `y[0]`"},
      {"self.quads[0][i % 4] = i", "data race on `quads[0].x`: invocation (4, 0, 0)"},
      {"self.y[i] = i\nbarrier()",
       "of workgroup (1, 0, 0) writes it here, and invocation (0, 0, 0) of workgroup (0, 0, 0) writes",
       {"--groups", "2"}},
      {"let v = self.y[0]\nbarrier()\nif global_id().x == 8 { self.y[0] = v }",
       "nothing orders two workgroups",
       {"--groups", "2"}},
      {"self.y[i] = self.x[7 - i]", "data race on `y[0]`", {"x=@y"}},
      {"atomic_add(self.y[0], 1)\nif i == 3 { self.y[1] = self.y[0] }", "atomically changes it"},
      {"self.y[i + 1] = 1", "index 8 is out of bounds for `y`, whose length is 8, in invocation (7, 0, 0)"},
      {"self.y[i] = self.x[i - 1]", "as an i32 the index is -1", {"x=zeros:8"}},
      {"self.y[i] = self.x[0]", "passed as none", {"x=none"}},
      {"self.tile[2 * i] = 1", "index 8 is out of bounds for `tile`"},
      {"var local = array(u32, 3)\nlocal[i] = 1", "index 3 is out of bounds for `local`, whose length is 3"},
      {"let v = vec2u(i, 1)\nself.y[i] = v[i]", "index 2 is out of bounds for `v`, whose length is 2"},
      {"if i < 7 { self.tile[i] = 1 }\nbarrier()\nself.y[i] = self.tile[7]",
       "reads uninitialized workgroup memory, `tile[7]`"},
      {"atomic_add(self.tile[0], 1)", "uninitialized"},
      {"if group_id().x == 0 { self.tile[i] = 1 }\nbarrier()\natomic_add(self.y[i], self.tile[i])",
       "workgroup (1, 0, 0) reads uninitialized",
       {"--groups", "2"}},
      {"if i < 5 { barrier() }", "only 5 of 8 invocations reach this barrier"},
      {"if i == 2 { return }\nself.wait()", "invocation (2, 0, 0) of workgroup (0, 0, 0) doesn't"},
      {"for turn in 0..i + 1 { barrier() }", "only 7 of 8 invocations reach this barrier"},
  };
  for (const Case& each : cases) {
    const test::Finished done = check(each.body, each.options);
    EXPECT_EQ(done.status, 1) << each.body;
    EXPECT_THAT(done.err, HasSubstr(each.expected)) << each.body;
    EXPECT_EQ(done.out, "");
  }
}

TEST(Checker, ShowsBothSourceLinesOfARace) {
  test::expect_snapshot("checker/race.txt", check("self.tile[i] = i\nself.y[i] = self.tile[7 - i]").err);
}

TEST(Checker, SaysNothingOfACorrectKernel) {
  const std::vector<Case> cases{
      {"self.tile[i] = i\nself.wait()\nself.y[i] = self.tile[7 - i]", "7 6 5 4 3 2 1 0"},
      {"self.y[i] = i\nbarrier()\nlet v = self.y[7 - i]\nbarrier()\nself.y[i] = v", "7 6 5 4 3 2 1 0"},
      {"self.y[i] = self.x[i] + i", "0 1 2 3 4 5 6 7", {"x=@y"}},
      {"self.quads[i / 4][i % 4] = i\nbarrier()\nself.y[i] = self.quads[1].y", "5 5 5 5 5 5 5 5"},
      {"self.tile[i] = 1\nbarrier()\natomic_add(self.y[0], self.tile[7 - i])", "24 0 0 0 0 0 0 0", {"--groups", "3"}},
      {"if group_id().x == 1 { return }\nbarrier()\nself.y[i] = 1", "1 1 1 1 1 1 1 1", {"--groups", "2"}},
      {"for j in 0..8 {\nif j == i { break }\nif j == 2 { continue }\nself.y[i] += 1 }", "0 1 2 2 3 4 5 6"},
      {"self.y[i] = subgroup_add(i) * 10 + subgroup_id()", "60 60 60 60 221 221 221 221", {"--subgroup-size", "4"}},
      {"self.y[i] = subgroup_add(1u) + subgroup_size()", "136 136 136 136 136 136 136 136", {"--subgroup-size", "128"}},
      {"if i % 2 == 1 { self.y[i] = subgroup_first(i) + subgroup_max(i) }",
       "0 4 0 4 0 12 0 12",
       {"--subgroup-size", "4"}},
      // It never asks the size, so it gets the 32 that it was written for.
      {"self.y[i] = subgroup_shuffle_xor(i, 4)", "4 5 6 7 0 1 2 3", {"--subgroup-size", "4"}},
  };
  for (const Case& each : cases) {
    const test::Finished done = check(each.body, each.options);
    EXPECT_EQ(done.status, 0) << each.body;
    EXPECT_EQ(done.err, "") << each.body;
    EXPECT_EQ(done.out, "y: " + each.expected + "\n") << each.body;
  }
}

TEST(Checker, RefusesASubgroupSizeThatNoDeviceHas) {
  const test::Finished done = check("", {"--subgroup-size", "12"});
  EXPECT_EQ(done.status, 2);
  EXPECT_THAT(done.err, HasSubstr("a power of two from 4 to 128"));
}

}  // namespace
}  // namespace spate
