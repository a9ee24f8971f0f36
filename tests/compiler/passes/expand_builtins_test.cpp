#include "spate/compiler/passes/expand_builtins.hpp"

#include <algorithm>

#include <gtest/gtest.h>

#include "one_operation.hpp"
#include "spate/compiler/ir/walk.hpp"
#include "spate/tests/support/numbers.hpp"

namespace spate::test {
namespace {

using namespace ir;
using enum Scalar;

constexpr std::array kOptional{Op::Dot,           Op::Dot4U8, Op::Dot4I8, Op::Erf,      Op::LeadingZeros,
                               Op::TrailingZeros, Op::All,    Op::Any,    Op::AtomicAdd};
constexpr std::array kUntrusted{Op::Clamp,     Op::Sign,       Op::Fract, Op::Mod,        Op::Mix,
                                Op::Step,      Op::Smoothstep, Op::Cross, Op::Length,     Op::Distance,
                                Op::Normalize, Op::IsNan,      Op::IsInf, Op::ExtractBits};

void expand_all(Module& module) { passes::expand_builtins(module, kOptional); }

TEST(ExpandBuiltins, FormulasGiveTheDefinitionsBits) {
  const auto is_expanded = [](Op op) {
    return std::ranges::contains(kOptional, op) || std::ranges::contains(kUntrusted, op);
  };
  for (const ValueType type : {ValueType{F32, 3}, {F16}, {I32, 2}, {U32}, {I64}, {U64, 4}, {Bool, 3}}) {
    for (const Operation& operation : operations_on(type)) {
      if (!is_expanded(operation.op)) continue;
      Module module = operation.kernel();
      expand_all(module);
      walk(module, [&](ValueId id) { EXPECT_FALSE(is_expanded(module[id].op)) << operation.name(); });
      expect_evaluates(module, operation, {.ulps = operation.op == Op::Erf ? 2.0 : 0.0});
    }
  }
}

TEST(ExpandBuiltins, KeepsWhatTheTargetHas) {
  const auto formula = [](Builder& b, const std::vector<ValueId>& x) {
    const ValueId field = b.op(Op::ExtractBits, {x[1], b.u32(4), b.u32(6)});
    return b.op(Op::Clamp, {b.op(Op::Dot, {x[0], x[0]}), b.f32(0), b.convert(F32, field)});
  };
  expect_pass_snapshot("expand_builtins", kernel_of({{F32, 4}, {U32}}, formula),
                       [](Module& module) { passes::expand_builtins(module, {}); });
}

TEST(ExpandBuiltins, AddsFloatsByCompareExchange) {
  Module module = kernel_of({{F32}, {F32}}, [](Builder&, const std::vector<ValueId>& x) { return x[0]; });
  Builder b(module, module[module.entry].body);
  const ValueId place = b.element(module[GlobalId{2}].pointer, b.u32(0));
  const ValueId old = b.op(Op::AtomicAdd, {place, b.load(module[GlobalId{1}].pointer)});
  b.store(place, b.op(Op::Multiply, {old, b.load(place)}));
  expect_pass_snapshot("expand_float_atomics", module, expand_all);

  expand_all(module);
  const auto number = [](double value) { return Literal{.scalar = F32, .bits = {bits_from(F32, value)}}; };
  EXPECT_EQ(run_kernel(module, {number(2), number(1.5)}).bits, number(2 * 3.5).bits);
}

}  // namespace
}  // namespace spate::test
