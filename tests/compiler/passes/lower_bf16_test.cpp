#include "spate/compiler/passes/lower_bf16.hpp"

#include <gtest/gtest.h>

#include "one_operation.hpp"
#include "spate/compiler/ir/walk.hpp"

namespace spate::test {
namespace {

using namespace ir;
using enum Scalar;

void expect_lowered(const Operation& operation) {
  Module module = operation.kernel();
  passes::lower_bf16(module);
  walk(module, [&](ValueId id) {
    for (const ValueId operand : module[id].operands) {
      EXPECT_FALSE(module.types.holds_scalar(module[operand].type, BF16)) << operation.name();
    }
  });
  expect_evaluates(module, operation, {.random_rows = 100});
}

TEST(LowerBf16, EveryOperationGivesTheDefinitionsBits) {
  for (const Operation& operation : operations_on({BF16, 3})) expect_lowered(operation);
}

TEST(LowerBf16, ConvertsAndReinterprets) {
  for (const Scalar other : {F32, F16, I32, U64, Bool}) {
    expect_lowered({.op = Op::Convert, .type = {BF16, 2}, .result = {other, 2}});
    expect_lowered({.op = Op::Convert, .type = {other}, .result = {BF16}});
  }
  const std::vector<std::pair<ValueType, ValueType>> same_size{
      {{BF16}, {U16}}, {{BF16}, {F16}}, {{BF16, 2}, {U32}}, {{BF16, 4}, {F32, 2}}, {{BF16, 4}, {U64}}};
  for (const auto& [narrow, other] : same_size) {
    expect_lowered({.op = Op::Bitcast, .type = narrow, .result = other});
    expect_lowered({.op = Op::Bitcast, .type = other, .result = narrow});
  }
}

TEST(LowerBf16, WideningIsOneShift) {
  const Operation widen{.op = Op::Convert, .type = {BF16, 4}, .result = {F32, 4}};
  expect_pass_snapshot("lower_bf16_widening", widen.kernel(), passes::lower_bf16);
}

TEST(LowerBf16, MemoryKeepsItsLayoutAndVariablesWiden) {
  const auto formula = [](Builder& b, const std::vector<ValueId>& x) {
    Types& types = b.module.types;
    const TypeId pair = types.structure("Pair", {{"key", types.scalar(U32)}, {"value", types.scalar(BF16)}});
    const ValueId shared = b.module[b.add_global({.name = "shared", .space = Space::Workgroup, .type = pair})].pointer;
    b.store(shared, b.construct(pair, {b.u32(1), b.op(Op::Add, {x[0], b.number(types.scalar(BF16), 1.5)})}));
    return b.load(b.element(b.variable("copy", pair, b.load(shared)), b.u32(1)));
  };
  expect_pass_snapshot("lower_bf16_struct", kernel_of({{BF16}}, formula), passes::lower_bf16);
}

}  // namespace
}  // namespace spate::test
