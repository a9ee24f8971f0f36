#include "spate/compiler/passes/keep_float_order.hpp"

#include <algorithm>
#include <set>

#include "spate/compiler/ir/evaluate.hpp"
#include "spate/compiler/ir/walk.hpp"

namespace spate::passes {
namespace {

using namespace ir;

bool is_sum(const Value& value) { return value.op == Op::Add || value.op == Op::Subtract; }
bool is_product(const Value& value) { return value.op == Op::Multiply || value.op == Op::Divide; }

bool has_constant(const Module& module, const Value& value) {
  return std::ranges::any_of(value.operands, [&](ValueId id) { return literal_of(module, id).has_value(); });
}

bool subtracts(const Module& module, const Value& sum) {
  return sum.op == Op::Subtract ||
         std::ranges::any_of(sum.operands, [&](ValueId id) { return module[id].op == Op::Negate; });
}

/// Whether a driver may find the two to be one value.
bool look_alike(const Module& module, ValueId a, ValueId b, uint32_t depth = 4) {
  if (a == b) return true;
  const Value& x = module[a];
  const Value& y = module[b];
  if (depth == 0 || x.op != y.op || x.immediate != y.immediate || x.operands.empty() || x.op == Op::Variable) {
    return false;
  }
  return std::ranges::equal(x.operands, y.operands,
                            [&](ValueId p, ValueId q) { return look_alike(module, p, q, depth - 1); });
}

bool takes(const Module& module, const Value& value, ValueId operand) {
  return std::ranges::any_of(value.operands, [&](ValueId id) { return look_alike(module, id, operand); });
}

/// As in a * b + a * c, which a driver turns into a * (b + c).
bool has_common_factor(const Module& module, const Value& sum) {
  const Value& left = module[sum.operands[0]];
  const Value& right = module[sum.operands[1]];
  return left.op == Op::Multiply && right.op == Op::Multiply &&
         (takes(module, left, right.operands[0]) || takes(module, left, right.operands[1]));
}

/// As in (a * b + c) - a * b.
bool repeats_term(const Module& module, const Value& sum) {
  const auto within = [&](ValueId term, ValueId other) {
    return is_sum(module[other]) && takes(module, module[other], term);
  };
  return within(sum.operands[0], sum.operands[1]) || within(sum.operands[1], sum.operands[0]);
}

void mark_what_could_cancel(Module& module, const Value& outer) {
  for (const ValueId operand : outer.operands) {
    Value& inner = module[operand];
    if (is_product(outer) && inner.op == Op::Multiply) inner.exact |= has_constant(module, outer);
    if (!is_sum(outer) || !is_sum(inner)) continue;
    inner.exact |= subtracts(module, outer) || subtracts(module, inner) ||
                   (has_constant(module, outer) && has_constant(module, inner));
  }
  if (is_sum(outer) && has_common_factor(module, outer)) module[outer.operands[0]].exact = true;
}

/// Follows products to the sums that a driver may fuse them with, once it has inlined calls and split vectors.
class FusionFinder {
 public:
  explicit FusionFinder(Module& module) : module_(module) {}

  void visit(FunctionId function, ValueId id) {
    Value& value = module_[id];
    const bool takes_product = std::ranges::any_of(value.operands, [&](ValueId x) { return products_.contains(x); });
    if (value.op == Op::Return && takes_product) giving_products_.insert(function);
    if (!is_float(module_[value.type].scalar)) return;

    const bool passes_on = value.op == Op::Negate || value.op == Op::Extract || value.op == Op::Construct;
    if (value.op == Op::Multiply || (passes_on && takes_product) ||
        (value.op == Op::Call && giving_products_.contains(value.callee()))) {
      products_.insert(id);
    }
    if (is_sum(value))
      value.exact |= !takes_product || has_common_factor(module_, value) || repeats_term(module_, value);
    if (!is_product(value)) return;
    for (const ValueId operand : value.operands) module_[operand].exact |= module_[operand].op == Op::Multiply;
  }

 private:
  Module& module_;
  std::set<ValueId> products_;
  std::set<FunctionId> giving_products_;
};

}  // namespace

void keep_float_order(Module& module, Target target) {
  if (module.float_mode != FloatMode::Default || target == Target::Cuda) return;
  FusionFinder finder(module);
  for (const FunctionId function : reached_functions(module, module.entry)) {
    walk(module, module[function].body, [&](ValueId id) {
      if (target == Target::Spirv) {
        finder.visit(function, id);
      } else if (is_float(module[module[id].type].scalar)) {
        mark_what_could_cancel(module, module[id]);
      }
    });
  }
}

}  // namespace spate::passes
