#pragma once

#include <functional>
#include <initializer_list>
#include <span>
#include <string>
#include <vector>

#include "spate/compiler/ir/module.hpp"

namespace spate::ir {

/// Appends to a block, works out result types, and folds what is constant; so a call may give back a value that exists
/// already. It trusts its caller: a front end checks types first, and `validate` catches the rest.
class Builder {
 public:
  explicit Builder(Module& target, BlockId at = {}) : module(target), block(at) {}

  Module& module;
  BlockId block;  ///< Where instructions go.
  Span span;      ///< Given to each new instruction.

  /// Fills in the pointer. A declared buffer or uniform with no `parameters` becomes the next parameter.
  GlobalId add_global(Global global);
  FunctionId add_function(std::string name, const std::vector<Member>& parameters, TypeId result);
  BlockId add_block() { return module.blocks.add({}); }
  /// Runs `fill` with `inner` as the block.
  void within(BlockId inner, const std::function<void()>& fill);

  /// A scalar, or a vector filled with it.
  ValueId constant(TypeId type, uint64_t bits);
  /// The same, from a number: rounded once to a float type, or wrapped to an integer one.
  ValueId number(TypeId type, double value);
  ValueId integer(TypeId type, int64_t value);
  ValueId u32(uint32_t value);
  ValueId i32(int32_t value);
  ValueId f32(float value);
  ValueId boolean(bool value);
  ValueId zero(TypeId type);

  /// Any operation that has a signature. Operands have exactly the types that it names: nothing is broadcast.
  ValueId op(Op op, std::span<const ValueId> operands);
  ValueId op(Op which, std::initializer_list<ValueId> operands = {}) { return op(which, std::span(operands)); }
  /// The same, marked as needing no guard.
  ValueId native(Op op, std::initializer_list<ValueId> operands);

  ValueId variable(std::string name, TypeId type, ValueId initial = {});
  ValueId element(ValueId pointer, ValueId index);
  ValueId load(ValueId pointer);
  void store(ValueId pointer, ValueId value);

  ValueId construct(TypeId type, std::vector<ValueId> parts);
  /// A vector of `count` copies; with a count of 1, the scalar.
  ValueId splat(ValueId scalar, uint32_t count);
  ValueId extract(ValueId whole, ValueId index);
  /// Index 0 of a scalar is the scalar.
  ValueId extract(ValueId whole, uint32_t index);
  ValueId convert(Scalar to, ValueId value);
  ValueId bitcast(TypeId to, ValueId value);
  ValueId select(ValueId condition, ValueId if_true, ValueId if_false);
  ValueId call(FunctionId callee, std::vector<ValueId> arguments);

  ValueId branch(ValueId condition, const std::function<void()>& then, const std::function<void()>& otherwise = {});
  ValueId loop(const std::function<void()>& body, const std::function<void()>& step = {});
  /// Break, Continue, or Return with or without a value.
  void jump(Op op, ValueId result = {});
  /// Whether the block ends in a jump, so that nothing may follow.
  bool ended() const;

  /// Appends as it is, with no folding. It takes the builder's span if it has none.
  ValueId append(Value value);
  /// Appends a pure instruction, unless it folds.
  ValueId fold_or_append(Value value);
  /// Names an instruction that has no name yet. Constants are shared, and stay nameless.
  ValueId named(std::string name, ValueId value);
};

}  // namespace spate::ir
