#include "spate/compiler/passes/hide_faulty_constants.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "spate/compiler/ir/evaluate.hpp"
#include "spate/compiler/ir/walk.hpp"

namespace spate::passes {
namespace {

using namespace ir;

constexpr uint64_t kMostLanes = 128;

/// Whether WGSL would refuse some component of the second operand.
bool has_faulty_second_operand(const Module& module, const Value& value) {
  const auto literal = value.operands.size() == 2 ? literal_of(module, value.operands[1]) : std::nullopt;
  if (!literal) return false;
  const Type& first = module.type_of(value.operands[0]);
  const Type& whole = value.op == Op::Element ? module[first.element] : first;
  return std::ranges::any_of(std::span(literal->bits).first(literal->count), [&](uint64_t bits) {
    switch (value.op) {
      case Op::Divide:
      case Op::Remainder: return to_number(literal->scalar, bits) == 0;
      case Op::ShiftLeft:
      case Op::ShiftRight: return bits >= 32;
      case Op::SubgroupShuffle:
      case Op::SubgroupShuffleXor: return bits >= kMostLanes;
      case Op::Element:
      case Op::Extract: return whole.count != 0 && bits >= whole.count;
      default: return false;
    }
  });
}

class Hider {
 public:
  ValueId visit(Builder& builder, ValueId id) {
    Module& module = builder.module;
    Value& value = module[id];
    for (ValueId& operand : value.operands) operand = finite(builder, operand);
    if (has_faulty_second_operand(module, value)) value.operands[1] = hidden(builder, value.operands[1]);
    const auto is_constant = [&](ValueId operand) { return literal_of(module, operand).has_value(); };
    if (can_evaluate(value.op) && std::ranges::all_of(value.operands, is_constant)) {
      value.operands[0] = hidden(builder, value.operands[0]);
    }
    return id;
  }

 private:
  /// A call of the function that gives its argument's bits as `result`.
  ValueId through(Builder& builder, const std::string& name, TypeId result, ValueId argument) {
    Module& module = builder.module;
    FunctionId& function = functions_[name];
    if (!function) {
      function = builder.add_function(name, {{"x", module[argument].type}}, result);
      builder.within(module[function].body,
                     [&] { builder.jump(Op::Return, builder.bitcast(result, module[function].parameters[0])); });
    }
    return builder.call(function, {argument});
  }

  ValueId hidden(Builder& builder, ValueId constant) {
    const TypeId type = builder.module[constant].type;
    return through(builder, "run_time_" + builder.module.types.name(type), type, constant);
  }

  ValueId finite(Builder& builder, ValueId operand) {
    const Scalar scalar = builder.module.type_of(operand).scalar;
    const auto bits = builder.module.constant_bits(operand);
    if (!bits || !is_float(scalar) || std::isfinite(to_number(scalar, *bits))) return operand;
    const uint64_t word = scalar == Scalar::F32 ? *bits : from_number(Scalar::F32, to_number(scalar, *bits));
    const TypeId f32 = builder.module.types.scalar(Scalar::F32);
    return builder.convert(scalar, through(builder, "f32_from_bits", f32, builder.u32(static_cast<uint32_t>(word))));
  }

  std::map<std::string, FunctionId> functions_;
};

}  // namespace

void hide_faulty_constants(Module& module) {
  Hider hider;
  rewrite(module, [&](Builder& builder, ValueId id) { return hider.visit(builder, id); });
}

}  // namespace spate::passes
