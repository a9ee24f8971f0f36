#include <gmock/gmock.h>

#include "spate/compiler/ir/evaluate.hpp"
#include "spate/compiler/ir/walk.hpp"
#include "spate/compiler/passes/converge_barriers.hpp"
#include "spate/compiler/passes/emulate_int64.hpp"
#include "spate/compiler/passes/expand_builtins.hpp"
#include "spate/compiler/passes/hide_faulty_constants.hpp"
#include "spate/compiler/passes/pin_semantics.hpp"
#include "spate/compiler/passes/replace_divergent_jumps.hpp"
#include "spate/tests/emitter_cases/cases.hpp"
#include "spate/tests/support/snapshot.hpp"
#include "spate/tools/driver/compile.hpp"

// The analyses and passes behind the text targets, on kernels written in Splash.
namespace spate::test {
namespace {

using ir::Op;
using passes::Uniformity;

std::string kernel_with(const std::string& body) {
  return R"({ k: {
    workgroup_size: 64
    x: shader.buffer(u32)
    y: shader.buffer_rw(u32)
    n: shader.uniform(u32)
    first: fn(a: u32, b: u32) -> u32 { return a }
    wait_if: fn(flag: bool) { if flag { barrier() } }
    main: fn() {
        let i = local_index()
        )" +
         body + "\n    }\n} }\n";
}

bool has_divergent_barrier(const ir::Module& module, const passes::UniformityOptions& options) {
  const Uniformity uniformity(module, options);
  bool found = false;
  ir::walk(module, [&](ir::ValueId id) { found |= module[id].op == Op::Barrier && uniformity.diverges(id); });
  return found;
}

void expect_same_meaning(const Case& example, const ir::Module& changed) {
  example.expect_right(example.with(changed).run_on(Device::interpreter(8)), 8);
}

TEST(Uniformity, JudgesControlFlow) {
  struct Row {
    const char* body;
    bool in_subgroup;
    bool in_workgroup;
    bool to_wgsl;
  };
  const std::vector<Row> rows{
      {"if self.x[group_id().x] < self.n { barrier() }", false, false, false},
      {"if self.x[i] < self.n { barrier() }", true, true, true},
      {"if self.y[0] < self.n { barrier() }", false, false, true},
      {"if atomic_add(self.y[0], 1) == 0 { barrier() }", true, true, true},
      {"if local_id().y == 0 { barrier() }", false, false, true},
      {"if i < 3 { self.y[i] = 1 }\n barrier()", false, false, false},
      {"if i < 3 { return }\n barrier()", true, true, true},
      {"barrier()\n if i < 3 { return }\n self.y[i] = 1", false, false, false},
      {"var v = self.n\n if i < 3 { v = 0 }\n if v == 0 { barrier() }", true, true, true},
      {"var v = self.n\n if v == 0 { barrier() }\n v = i\n self.y[i] = v", false, false, false},
      {"var v = self.n\n for t in 0..3 { if v == 0 { barrier() }\n v = i }", true, true, true},
      {"for t in 0..3 { barrier()\n if i == t { break } }", true, true, true},
      {"for t in 0..3 { barrier()\n if i == t { continue }\n self.y[i] = t }", false, false, true},
      {"for t in 0..i { self.y[i] = t }\n barrier()", false, false, false},
      {"for t in 0..i { if self.n == 0 { return } }\n barrier()", true, true, true},
      {"for s in 0..3 { barrier()\n for t in 0..3 { if i == t { return } } }", true, true, true},
      {"self.y[i] = self.first(i, i)\n self.wait_if(self.first(self.n, i) == 0)", false, false, false},
      {"self.wait_if(self.n == 0)\n self.wait_if(self.first(i, self.n) == 0)", true, true, true},
      {"if subgroup_add(i) == 0 { barrier() }", false, true, true},
      {"if global_id().x / 32 == 1 { barrier() }", false, true, true},
      {"if i / 16 == 1 { barrier() }", true, true, true},
  };
  for (const Row& row : rows) {
    const ir::Module module = *cases_in(kernel_with(row.body)).at(0).module;
    EXPECT_EQ(has_divergent_barrier(module, {.subgroup_size = 32}), row.in_subgroup) << row.body;
    EXPECT_EQ(has_divergent_barrier(module, {}), row.in_workgroup) << row.body;
    EXPECT_EQ(has_divergent_barrier(module, {.wgsl_rules = true}), row.to_wgsl) << row.body;
  }
}

TEST(DivergentBarriers, AreWarnedOfWithTheConditionAndTheCalls) {
  const auto warnings = [](const std::string& body) {
    return driver::compile_text("barriers.splash", kernel_with(body), {.targets = {}}).diagnostics.render();
  };
  expect_snapshot("passes/divergent_barriers.txt",
                  warnings("if i >= self.n { return }\n        self.wait_if(self.n > 4)\n        barrier()"));
  EXPECT_EQ(warnings("self.wait_if(self.y[group_id().x] > 4)"), "");
}

TEST(DivergentTiles, AreRefusedWithTheirCause) {
  const driver::Compilation compiled = driver::compile_text("tiles.splash", R"(let base = {
    workgroup_size: 64
    y: shader.buffer_rw(f32)
    n: shader.uniform(u32)
    Tile: shader.tile(f32, 8, 8)
    view: fn(rows) { tile_view(self.y, rows, 8, 8) }
    keep: fn(tile) { tile_store(tile + 1, self.view(self.n), 0, 0) }
}
{
    called: base{ main: fn() { if local_index() < 32 { self.keep(self.Tile()) } } }
    assigned: base{
        main: fn() {
            var tile = self.Tile()
            let other = tile + 1
            if subgroup_id() == 0 { tile = other }
            self.keep(tile)
        }
    }
    placed: base{ main: fn() { self.keep(tile_load(self.Tile, self.view(self.n), local_index(), 0)) } }
    viewed: base{ main: fn() { self.keep(tile_load(self.Tile, self.view(global_id().x), 0, 0)) } }
    scaled: base{ main: fn() { self.keep(self.Tile() * f32(local_index())) } }
    captured: base{
        main: fn() {
            let own = self.y[local_index()]
            self.keep(tile_map(fn(row, column, v) { v + own }, self.Tile()))
        }
    }
    sound: base{
        main: fn() {
            if local_index() == 0 { self.y[64] = 1.0 }
            for i in 0..group_id().x { if self.y[65] > 0.0 { self.keep(self.Tile() + f32(i + global_id().y)) } }
        }
    }
})");
  expect_snapshot("passes/divergent_tiles.txt", compiled.diagnostics.render());
  ASSERT_EQ(compiled.package.kernels.size(), 1U);
  EXPECT_EQ(compiled.package.kernels[0].info.attributes.kernel_name, "sound");
}

TEST(ReplaceDivergentJumps, KeepsTheMeaningAndLeavesNoDivergentReturnOrContinue) {
  for (const Case& example : cases_of("subgroups")) {
    ir::Module module = *example.module;
    passes::replace_divergent_jumps(module, passes::Meeting::Subgroup, {});
    expect_same_meaning(example, module);
    const Uniformity uniformity(module);
    ir::walk(module, module[module.entry].body, [&](ir::ValueId id) {
      EXPECT_FALSE((module[id].op == Op::Return || module[id].op == Op::Continue) && uniformity.diverges(id))
          << example.name();
    });
  }
}

TEST(ConvergeBarriers, KeepsTheMeaningAndSatisfiesWgslsRules) {
  for (const Case& example : cases_of("barriers")) {
    ir::Module module = *example.module;
    EXPECT_TRUE(has_divergent_barrier(module, {.wgsl_rules = true})) << example.name();
    const ir::GlobalId verdict = passes::converge_barriers(module);
    expect_same_meaning(example, module);
    // WGSL is told that the verdict is uniform.
    ir::rewrite(module, [&](ir::Builder& builder, ir::ValueId id) {
      const bool is_verdict = verdict && module[id].op == Op::Load && module[id].operands[0] == module[verdict].pointer;
      return is_verdict ? builder.u32(1) : id;
    });
    EXPECT_FALSE(has_divergent_barrier(module, {.wgsl_rules = true})) << example.name();
  }
}

TEST(EmulateInt64, KeepsTheMeaningAndLeavesNoWideValue) {
  for (const Case& example : cases_of("wide_integers")) {
    // The interpreter takes a parameter only as it was declared.
    if (example.name() == "vectors_64") continue;
    ir::Module module = *example.module;
    passes::expand_builtins(module, {});
    passes::pin_semantics(module, Target::Spirv, {.int64_is_native = false});
    passes::emulate_int64(module);
    expect_same_meaning(example, module);
    ir::walk(module, [&](ir::ValueId id) {
      EXPECT_FALSE(module.type_of(id).is_scalar_or_vector() && bytes_of(module.type_of(id).scalar) == 8)
          << example.name();
    });
  }
}

TEST(HideFaultyConstants, KeepsTheMeaningAndLeavesNone) {
  const Case example = cases_in(kernel_with(R"(let far = max(f32(i), asfloat(0xff800000u))
      self.y[global_id().x] = i / 0 + (i << 40) + u32(far))"))
                           .at(0);
  ir::Module module = *example.module;
  passes::hide_faulty_constants(module);
  expect_same_meaning(example, module);
  int checked = 0;
  ir::walk(module, [&](ir::ValueId id) {
    if (module[id].op != Op::Max && module[id].op != Op::Divide && module[id].op != Op::ShiftLeft) return;
    EXPECT_FALSE(ir::literal_of(module, module[id].operands[1]));
    ++checked;
  });
  EXPECT_EQ(checked, 3);
}

}  // namespace
}  // namespace spate::test
