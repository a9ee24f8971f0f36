#include "spate/compiler/passes/known_multiple.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <set>

#include "spate/compiler/ir/walk.hpp"

namespace spate::passes {
namespace {

using ir::Op;
using ir::ValueId;

constexpr uint32_t kMostZeros = 31;
constexpr uint32_t kMostVisits = 500;

/// Counts trailing zeros. No rule gives fewer than its operands have, so a variable may be assumed in its own stores.
class Zeros {
 public:
  explicit Zeros(const ir::Module& module) : module_(module) {}

  uint32_t of(ValueId id) {
    const ir::Value& value = module_[id];
    const ir::Type& type = module_[value.type];
    if (++visits_ > kMostVisits || type.kind != ir::TypeKind::Scalar || !is_integer(type.scalar)) return 0;
    const auto operand = [&](size_t i) { return of(value.operands[i]); };
    switch (value.op) {
      case Op::Constant: return std::min<uint32_t>(std::countr_zero(value.immediate), kMostZeros);
      case Op::Parameter: return arguments_[id];
      case Op::Convert:
      case Op::Bitcast:
      case Op::Negate: return operand(0);
      case Op::Add:
      case Op::Subtract:
      case Op::Remainder:
      case Op::Or:
      case Op::Min:
      case Op::Max: return std::min(operand(0), operand(1));
      case Op::Select: return std::min(operand(1), operand(2));
      case Op::And: return std::max(operand(0), operand(1));
      case Op::Multiply: return std::min(operand(0) + operand(1), kMostZeros);
      case Op::ShiftLeft: {
        const auto distance = static_cast<uint32_t>(module_.constant_bits(value.operands[1]).value_or(0) % 32);
        return std::min(operand(0) + distance, kMostZeros);
      }
      case Op::Load: return in_variable(value.operands[0]);
      case Op::Call: return of_result(value);
      default: return 0;
    }
  }

 private:
  uint32_t in_variable(ValueId pointer) {
    const ir::Value& variable = module_[pointer];
    if (variable.op != Op::Variable) return 0;
    if (!assumed_.insert(pointer).second) return kMostZeros;
    uint32_t zeros = variable.operands.empty() ? kMostZeros : of(variable.operands[0]);
    ir::walk(module_, [&](ValueId id) {
      const ir::Value& user = module_[id];
      if (user.op == Op::Store && user.operands[0] == pointer) zeros = std::min(zeros, of(user.operands[1]));
    });
    assumed_.erase(pointer);
    return zeros;
  }

  uint32_t of_result(const ir::Value& call) {
    const ir::Function& callee = module_[call.callee()];
    std::map<ValueId, uint32_t> arguments;
    for (size_t i = 0; i < call.operands.size(); ++i) arguments[callee.parameters[i]] = of(call.operands[i]);
    arguments_.swap(arguments);
    uint32_t zeros = kMostZeros;
    ir::walk(module_, callee.body, [&](ValueId id) {
      if (module_[id].op == Op::Return) zeros = std::min(zeros, of(module_[id].operands[0]));
    });
    arguments_.swap(arguments);
    return zeros;
  }

  const ir::Module& module_;
  std::map<ValueId, uint32_t> arguments_;
  std::set<ValueId> assumed_;
  uint32_t visits_ = 0;
};

}  // namespace

uint32_t known_multiple(const ir::Module& module, ValueId value) { return 1U << Zeros(module).of(value); }

}  // namespace spate::passes
