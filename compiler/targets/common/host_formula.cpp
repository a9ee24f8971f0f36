#include "spate/compiler/targets/common/host_formula.hpp"

#include <map>

#include "spate/compiler/base/diagnostics.hpp"
#include "spate/compiler/ir/builder.hpp"
#include "spate/compiler/targets/describe_grid.hpp"

namespace spate::targets {
namespace {

using ir::Op;
using ir::ValueId;

/// Builds a value again from all that leads to it. None when that passes through a variable or a parameter.
ValueId copy(ir::Builder& builder, ValueId id, std::map<ValueId, ValueId>& copies) {
  if (const auto found = copies.find(id); found != copies.end()) return found->second;
  ir::Value value = builder.module[id];
  if (value.op == Op::Constant) return id;
  if (value.op == Op::Global) return builder.module[value.global()].role == ir::Role::Declared ? id : ValueId{};
  if (value.op == Op::Variable || value.op == Op::Parameter) return {};
  for (ValueId& operand : value.operands) {
    operand = copy(builder, operand, copies);
    if (!operand) return {};
  }
  return copies[id] = builder.append(std::move(value));
}

/// The value, as each size of a grid.
std::optional<Grid> as_grid(ir::Module& module, ValueId value) {
  ir::Builder builder(module);
  module.grid = builder.add_function("formula", {}, module.types.vector(Scalar::U32, 3));
  builder.block = module[module.grid].body;
  std::map<ValueId, ValueId> copies;
  const ValueId result = copy(builder, value, copies);
  if (!result) return std::nullopt;
  builder.jump(Op::Return, builder.splat(result, 3));
  try {
    return describe_grid(module);
  } catch (const SourceError&) {
    return std::nullopt;
  }
}

}  // namespace

std::optional<Formula> host_formula(const ir::Module& module, std::span<const ValueId> values) {
  ir::Module scratch = module;
  Formula formula;
  for (const ValueId value : values) {
    const std::optional<Grid> grid = as_grid(scratch, value);
    if (!grid) return std::nullopt;
    const auto first = static_cast<uint32_t>(formula.steps.size());
    for (GridStep step : grid->steps) {
      const bool names_steps = step.op != GridOp::Constant && step.op != GridOp::Uniform;
      for (uint32_t& operand : step.operands) operand += names_steps ? first : 0;
      formula.steps.push_back(step);
    }
    formula.results.push_back(first + grid->results[0]);
  }
  return formula;
}

}  // namespace spate::targets
