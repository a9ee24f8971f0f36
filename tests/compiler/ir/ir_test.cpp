#include <cmath>

#include <gmock/gmock.h>

#include "spate/compiler/base/error.hpp"
#include "spate/compiler/ir/evaluate.hpp"
#include "spate/compiler/ir/print.hpp"
#include "spate/compiler/ir/serialize.hpp"
#include "spate/compiler/ir/walk.hpp"
#include "spate/tests/support/snapshot.hpp"

namespace spate::ir {
namespace {

using testing::HasSubstr;

class Ir : public testing::Test {
 protected:
  Ir() {
    module.attributes = {.kernel_name = "sample", .dtype = "f32"};
    x = module[b.add_global({.name = "x", .type = module.types.array(f32, 0)})].pointer;
    y = module[b.add_global({.name = "y", .type = module.types.array(f32, 0), .writable = true})].pointer;
    n = module[b.add_global({.name = "n", .space = Space::Uniform, .type = u32})].pointer;
    module.entry = b.add_function("main", {}, module.types.none());
    b.block = module[module.entry].body;
  }

  /// y[i] = twice(x[i]) for each i below n.
  void build_loop() {
    const FunctionId twice = b.add_function("twice", {{"v", f32}}, f32);
    const ValueId v = module[twice].parameters[0];
    b.within(module[twice].body, [&] { b.jump(Op::Return, b.op(Op::Multiply, {v, b.f32(2)})); });
    const ValueId i = b.variable("i", u32);
    b.loop(
        [&] {
          const ValueId at = b.named("at", b.load(i));
          b.branch(b.op(Op::GreaterEqual, {at, b.load(n)}), [&] { b.jump(Op::Break); });
          const ValueId doubled = b.call(twice, {b.load(b.element(x, at))});
          b.store(b.element(y, at), doubled);
        },
        [&] { b.store(i, b.op(Op::Add, {b.load(i), b.u32(1)})); });
  }

  std::string text_of(ValueId value) {
    const Literal literal = literal_of(module, value).value();
    std::string text;
    for (uint32_t i = 0; i < literal.count; ++i) text += (i > 0 ? " " : "") + to_text(literal.scalar, literal.bits[i]);
    return text;
  }
  std::string fault() const { return find_fault(module).value_or("none"); }

  Module module;
  Builder b{module};
  TypeId f32 = module.types.scalar(Scalar::F32);
  TypeId u32 = module.types.scalar(Scalar::U32);
  ValueId x, y, n;
};

TEST_F(Ir, FoldsEdgeCasesToTheirDefinedValues) {
  const std::vector<std::pair<ValueId, std::string>> cases{
      {b.op(Op::Add, {b.i32(INT32_MAX), b.i32(1)}), "-2147483648"},
      {b.op(Op::Remainder, {b.i32(-1), b.i32(768)}), "-1"},
      {b.op(Op::Remainder, {b.f32(-5.5), b.f32(2)}), "-1.5"},
      {b.op(Op::Mod, {b.f32(-5.5), b.f32(2)}), "0.5"},
      {b.op(Op::Divide, {b.i32(7), b.i32(0)}), "7"},
      {b.op(Op::Remainder, {b.u32(7), b.u32(0)}), "0"},
      {b.op(Op::Divide, {b.i32(INT32_MIN), b.i32(-1)}), "-2147483648"},
      {b.op(Op::ShiftLeft, {b.u32(1), b.u32(33)}), "2"},
      {b.op(Op::ShiftRight, {b.i32(-8), b.u32(1)}), "-4"},
      {b.convert(Scalar::I32, b.f32(1e20F)), "2147483647"},
      {b.convert(Scalar::I64, b.f32(-1e20F)), "-9223372036854775808"},
      {b.convert(Scalar::U32, b.f32(-1)), "0"},
      {b.convert(Scalar::I32, b.f32(NAN)), "0"},
      {b.convert(Scalar::U64, b.i32(-1)), "18446744073709551615"},
      {b.convert(Scalar::F16, b.f32(2051)), "2052"},
      {b.convert(Scalar::F16, b.f32(0.1F)), "0.1"},
      {b.op(Op::Round, {b.f32(2.5)}), "2"},
      {b.op(Op::UnpackHalf2, {b.u32(0xC0000001)}), "5.9604645e-08 -2"},
      {b.op(Op::Pow, {b.f32(-2), b.f32(3)}), "-8"},
      {b.op(Op::Max, {b.f32(NAN), b.f32(1)}), "1"},
      {b.op(Op::Min, {b.f32(1), b.f32(NAN)}), "1"},
      {b.op(Op::ExtractBits, {b.i32(0xF0), b.u32(4), b.u32(4)}), "-1"},
      {b.op(Op::ExtractBits, {b.u32(UINT32_MAX), b.u32(28), b.u32(40)}), "15"},
      {b.op(Op::Dot4I8, {b.u32(0x000002FF), b.u32(0x00000305)}), "1"},
      {b.op(Op::Subtract, {b.op(Op::Add, {b.f32(1e8), b.f32(1)}), b.f32(1e8)}), "0"},
      {b.bitcast(module.types.vector(Scalar::F16, 2), b.u32(0x40003C00)), "1 2"},
  };
  for (size_t i = 0; i < cases.size(); ++i) EXPECT_EQ(text_of(cases[i].first), cases[i].second) << "case " << i;
}

TEST_F(Ir, LeavesApproximateFunctionsToExactModesOwnImplementation) {
  module.float_mode = FloatMode::Exact;
  EXPECT_EQ(module[b.op(Op::Exp, {b.f32(1)})].op, Op::Exp);
  EXPECT_EQ(text_of(b.op(Op::Sqrt, {b.f32(4)})), "2");
}

TEST_F(Ir, LaysOutStructsAsWgslDoes) {
  Types& types = module.types;
  const TypeId vec3 = types.vector(Scalar::F32, 3);
  const TypeId item =
      types.structure("Item", {{"a", f32}, {"b", vec3}, {"c", u32}, {"d", types.array(vec3, 2)}, {"e", f32}});
  const std::vector<uint64_t> offsets{0, 16, 28, 32, 64};
  for (uint32_t i = 0; i < offsets.size(); ++i) EXPECT_EQ(types.offset_of(item, i), offsets[i]);
  EXPECT_EQ(types.size_of(item), 80U);
}

TEST_F(Ir, PrintsAndSurvivesTheBinaryForm) {
  auto sources = std::make_shared<Sources>();
  b.span = {&sources->add("k.splash", "not kept\nkept\n"), 2, 1, 4};
  module.sources = sources;
  build_loop();
  test::expect_snapshot("ir/loop.txt", print(module));

  const std::string bytes = serialize(ValidModule(module));
  const ValidModule back = deserialize(bytes);
  EXPECT_EQ(print(*back), print(module));
  EXPECT_EQ(serialize(back), bytes);
  const Span span = back->functions[FunctionId{0}].span;
  EXPECT_EQ(to_string(span), "k.splash:2:1");
  EXPECT_EQ(span.file->text(), "\nkept");
  for (size_t size = 0; size < bytes.size(); ++size) EXPECT_THROW(deserialize(bytes.substr(0, size)), Error) << size;
}

TEST_F(Ir, RewritesUsesInNestedBlocks) {
  build_loop();
  rewrite(module, [&](Builder& at, ValueId id) {
    return module[id].op == Op::Load && module[id].operands[0] == n ? at.u32(7) : id;
  });
  EXPECT_EQ(fault(), "none");
  EXPECT_THAT(print(module), HasSubstr("greater_equal %at, 7:u32"));
  const std::vector<GlobalUse> uses = global_uses(module, module.entry);
  EXPECT_TRUE(uses[0].reads && !uses[0].writes && uses[1].writes && !uses[1].reads && !uses[2].used());
}

TEST_F(Ir, TheValidatorRefusesEachBrokenRule) {
  const std::vector<std::pair<std::function<void()>, std::string>> cases{
      {[&] { b.op(Op::Add, {b.load(n), b.f32(1)}); }, "add(u32, f32) -> u32 in main at <unknown>: its types don't fit"},
      {[&] { b.store(b.element(x, b.u32(0)), b.f32(1)); }, "read-only"},
      {[&] { b.jump(Op::Break); }, "isn't in a loop's body"},
      {[&] { b.loop([] {}, [&] { b.jump(Op::Return); }); }, "in a loop's step"},
      {[&] { b.call(module.entry, {}); }, "calls itself"},
      {[&] { b.call(b.add_function("empty", {}, f32), {}); }, "empty can end without a result"},
      {[&] {
         b.jump(Op::Return);
         b.load(n);
       },
       "isn't last"},
      {[&] {
         ValueId inner;
         b.branch(b.boolean(true), [&] { inner = b.load(n); });
         b.op(Op::Not, {inner});
       },
       "isn't defined here"},
  };
  for (const auto& [build, message] : cases) {
    module[b.block].values.clear();
    EXPECT_EQ(fault(), "none");
    build();
    EXPECT_THAT(fault(), HasSubstr(message));
    EXPECT_THROW(ValidModule{module}, InternalError);
  }
}

}  // namespace
}  // namespace spate::ir
