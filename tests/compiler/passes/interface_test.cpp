// The passes that shape a kernel's parameters and memory, as IR before and after. tests/conformance runs their output.

#include <array>

#include <gmock/gmock.h>

#include "one_operation.hpp"
#include "spate/compiler/base/diagnostics.hpp"
#include "spate/compiler/passes/access_by_scalars.hpp"
#include "spate/compiler/passes/add_element_offsets.hpp"
#include "spate/compiler/passes/emulate_subgroups.hpp"
#include "spate/compiler/passes/flatten_workgroup.hpp"
#include "spate/compiler/passes/leave_loops_at_the_bottom.hpp"
#include "spate/compiler/passes/pack_narrow_uniforms.hpp"
#include "spate/compiler/passes/read_dynamic_uniforms.hpp"
#include "spate/compiler/passes/share_bindings.hpp"
#include "spate/compiler/passes/split_grid.hpp"
#include "spate/compiler/passes/widen_narrow_integers.hpp"

namespace spate::passes {
namespace {

using ir::Module;
using ir::Op;
using ir::ValueId;
using testing::HasSubstr;
using testing::ThrowsMessage;

class InterfacePass : public testing::Test {
 protected:
  InterfacePass() {
    module.workgroup_size = {8, 8, 1};
    module.entry = code.add_function("main", {}, module.types.none());
    code.block = module[module.entry].body;
  }

  ir::TypeId type(Scalar scalar, uint32_t count = 1) { return module.types.vector(scalar, count); }

  /// The invocation's own element of a new buffer.
  ValueId place(const std::string& name, ir::TypeId element, bool writable = false) {
    const ir::GlobalId buffer =
        code.add_global({.name = name, .type = module.types.array(element, 0), .writable = writable});
    return code.element(module[buffer].pointer, code.op(Op::LocalIndex));
  }
  ValueId uniform(ir::TypeId held) {
    return module[code.add_global({.name = "u", .space = ir::Space::Uniform, .type = held})].pointer;
  }
  void give(ValueId value) { code.store(place("y", module[value].type, true), value); }

  void check(const std::string& name, const std::function<void(Module&)>& pass) const {
    test::expect_pass_snapshot(name, module, pass);
  }

  Module module;
  ir::Builder code{module};
};

TEST_F(InterfacePass, ReadsDynamicUniforms) {
  give(code.load(code.element(uniform(type(Scalar::F32, 2)), code.u32(1))));
  check("read_dynamic_uniforms", [](Module& m) { read_dynamic_uniforms(m, std::array{0U}); });
}

TEST_F(InterfacePass, PacksNarrowUniforms) {
  give(code.load(uniform(type(Scalar::U16, 3))));
  check("pack_narrow_uniforms", pack_narrow_uniforms);
}

TEST_F(InterfacePass, SplitsTheGrid) {
  const ValueId id = code.op(Op::GlobalId);
  give(code.op(Op::Add, {id, code.op(Op::GroupCount)}));
  check("split_grid", split_grid);
}

TEST_F(InterfacePass, FlattensAWorkgroupThatUsesSubgroups) {
  give(code.op(Op::SubgroupAdd, {code.op(Op::LocalId)}));
  check("flatten_workgroup", flatten_workgroup);
}

TEST_F(InterfacePass, AddsElementOffsets) {
  give(code.load(code.element(place("x", type(Scalar::F32, 4)), code.u32(2))));
  check("add_element_offsets", add_element_offsets);
}

TEST_F(InterfacePass, SharesABindingInWords) {
  give(code.convert(Scalar::F16, code.extract(code.load(place("x", type(Scalar::F32, 2))), 1)));
  check("share_bindings", [](Module& m) { share_bindings(m, std::array{std::vector{0U, 1U}}); });
}

TEST_F(InterfacePass, AccessesAStructByWords) {
  const ir::TypeId block =
      module.types.structure("Block", {{"scale", type(Scalar::F32)}, {"codes", type(Scalar::U8, 3)}});
  const ValueId x = place("x", block, true);
  code.store(x, code.load(x));
  check("access_by_scalars", [](Module& m) { access_by_scalars(m, {0}, Scalar::U32); });
}

TEST_F(InterfacePass, RefusesAnAtomicOnHalvesOfAWord) {
  code.op(Op::AtomicAdd, {place("x", type(Scalar::U32), true), code.u32(1)});
  EXPECT_THAT([&] { access_by_scalars(module, {0}, Scalar::U16); },
              ThrowsMessage<SourceError>(HasSubstr("aligned to 4 bytes, not to 2")));
}

TEST_F(InterfacePass, WidensNarrowIntegers) {
  const ValueId bytes = code.convert(Scalar::U8, code.load(uniform(type(Scalar::F32, 2))));
  const ValueId held = code.variable("held", type(Scalar::U16), code.bitcast(type(Scalar::U16), bytes));
  give(code.convert(Scalar::I32, code.load(held)));
  check("widen_narrow_integers", widen_narrow_integers);
}

TEST_F(InterfacePass, LeavesLoopsAtTheBottom) {
  const ValueId x = place("x", type(Scalar::U32), true);
  const auto jump_at = [&](uint32_t value, Op jump) {
    code.branch(code.op(Op::Equal, {code.load(x), code.u32(value)}), [&] { code.jump(jump); });
  };
  code.loop(
      [&] {
        jump_at(1, Op::Break);
        jump_at(2, Op::Continue);
        jump_at(3, Op::Return);
      },
      [&] { code.store(x, code.u32(1)); });
  check("leave_loops_at_the_bottom", leave_loops_at_the_bottom);
}

TEST_F(InterfacePass, EmulatesSubgroups) {
  const ValueId other = code.op(Op::SubgroupShuffleXor, {code.op(Op::SubgroupLane), code.u32(16)});
  give(code.op(Op::SubgroupAdd, {other}));
  check("emulate_subgroups", [](Module& m) { emulate_subgroups(m, {.needed = 32, .device = 8}); });
}

TEST_F(InterfacePass, RefusesToEmulateWhatPartOfASubgroupSkips) {
  code.branch(code.op(Op::Less, {code.op(Op::LocalIndex), code.u32(16)}),
              [&] { give(code.op(Op::SubgroupFirst, {code.op(Op::LocalIndex)})); });
  Module whole_subgroups = module;
  EXPECT_NO_THROW(emulate_subgroups(whole_subgroups, {.needed = 16, .device = 8}));
  const auto emulate = [&] { emulate_subgroups(module, {.needed = 32, .device = 8}); };
  EXPECT_THAT(emulate, ThrowsMessage<SourceError>(HasSubstr("subgroups of 32 and the device has 8")));
}

}  // namespace
}  // namespace spate::passes
