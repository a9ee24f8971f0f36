#include "spate/compiler/passes/simplify.hpp"

#include <gtest/gtest.h>

#include "one_operation.hpp"

namespace spate::test {
namespace {

using namespace ir;
using Values = std::vector<ValueId>;

/// Snapshots the pass on a formula of two u32s, and expects the same results after it.
void expect_simplified(const std::string& name, const Formula& formula) {
  const Module before = kernel_of({{Scalar::U32}, {Scalar::U32}}, formula);
  expect_pass_snapshot("simplify_" + name, before, passes::simplify);
  Module after = before;
  passes::simplify(after);
  for (const uint64_t a : {0, 3, 9}) {
    const std::vector<Literal> operands{{.bits = {a}}, {.bits = {5}}};
    EXPECT_EQ(run_kernel(after, operands).bits, run_kernel(before, operands).bits) << "a is " << a;
  }
}

ValueId word(Builder& b, const char* name, ValueId initial) {
  return b.variable(name, b.module[initial].type, initial);
}

TEST(Simplify, FoldsThroughVariablesAndBranches) {
  expect_simplified("constants", [](Builder& b, const Values& x) {
    const ValueId tile = word(b, "tile", b.u32(4));
    const ValueId result = word(b, "result", b.u32(0));
    b.branch(
        b.op(Op::Less, {b.load(tile), b.u32(8)}),
        [&] { b.store(result, b.op(Op::Multiply, {x[0], b.op(Op::Add, {b.load(tile), b.u32(1)})})); },
        [&] { b.store(result, x[1]); });
    return b.load(result);
  });
}

TEST(Simplify, KeepsVariablesThatALoadMayReachBeforeTheirStore) {
  expect_simplified("kept_variables", [](Builder& b, const Values& x) {
    const ValueId maybe = word(b, "maybe", b.u32(1));
    b.branch(b.op(Op::Less, {x[0], x[1]}), [&] { b.store(maybe, x[1]); });
    const ValueId counter = word(b, "counter", b.u32(0));
    b.loop([&] {
      const ValueId next = b.op(Op::Add, {b.load(counter), b.u32(1)});
      b.store(counter, next);
      b.branch(b.op(Op::Greater, {next, x[0]}), [&] { b.jump(Op::Break); });
    });
    return b.op(Op::Add, {b.load(maybe), b.load(counter)});
  });
}

TEST(Simplify, DropsWhatNothingUses) {
  expect_simplified("dead_code", [](Builder& b, const Values& x) {
    const TypeId type = b.module[x[0]].type;
    const FunctionId twice = b.add_function("twice", {{"x", type}}, type);
    const ValueId parameter = b.module[twice].parameters[0];
    b.within(b.module[twice].body, [&] { b.jump(Op::Return, b.op(Op::Add, {parameter, parameter})); });
    const ValueId unread = word(b, "unread", x[1]);
    b.branch(b.op(Op::Less, {x[0], x[1]}), [&] { b.store(unread, b.call(twice, {x[1]})); });
    const ValueId result = word(b, "result", b.u32(0));
    b.loop([&] {
      b.store(result, x[0]);
      b.jump(Op::Break);
    });
    return b.load(result);
  });
}

TEST(Simplify, KeepsEffectsAndArraysWithRunTimeIndices) {
  const auto formula = [](Builder& b, const Values& x) {
    const FunctionId wait = b.add_function("wait", {}, b.module.types.none());
    b.within(b.module[wait].body, [&] { b.op(Op::Barrier); });
    b.call(wait, {});
    const ValueId pair = b.construct(b.module.types.array(b.module[x[0]].type, 2), x);
    const ValueId known = b.load(b.element(word(b, "known", pair), b.u32(1)));
    return b.load(b.element(word(b, "indexed", pair), known));
  };
  expect_pass_snapshot("simplify_effects", kernel_of({{Scalar::U32}, {Scalar::U32}}, formula), passes::simplify);
}

}  // namespace
}  // namespace spate::test
