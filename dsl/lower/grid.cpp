#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "spate/dsl/check/values.hpp"
#include "spate/dsl/lower/evaluator.hpp"

namespace spate::dsl {
namespace {

using ir::Op;

/// Whether the host can do it, before a launch.
bool suits_grid(const ir::Module& module, const ir::Value& value) {
  constexpr std::array kOps{Op::Construct, Op::Convert,   Op::Select,       Op::Add,   Op::Subtract, Op::Multiply,
                            Op::Divide,    Op::Remainder, Op::Min,          Op::Max,   Op::And,      Op::Or,
                            Op::Xor,       Op::ShiftLeft, Op::ShiftRight,   Op::Equal, Op::NotEqual, Op::Less,
                            Op::LessEqual, Op::Greater,   Op::GreaterEqual, Op::Not,   Op::Negate,   Op::Clamp};
  const ir::Type& type = module[value.type];
  if (!type.is_scalar_or_vector() || is_float(type.scalar)) return false;
  if (value.op == Op::Load) return module.type_of(value.operands[0]).space == ir::Space::Uniform;
  if (value.op == Op::Extract) return module.constant_bits(value.operands[1]).has_value();
  return std::ranges::contains(kOps, value.op);
}

}  // namespace

ir::FunctionId Evaluator::lower_grid(const Grid& grid) {
  ir::Module& module = context_.module;
  ir::Builder& code = context_.builder;
  const ir::TypeId groups = module.types.vector(Scalar::U32, 3);
  code.span = grid.call->span;
  const ir::FunctionId id = code.add_function("grid", {}, groups);
  const Restore in_scope(scope_, grid.scope);
  const Restore in_function(context_.site, {Mode::Grid, id, module[id].body});
  const Restore in_block(code.block, module[id].body);

  std::vector<ir::ValueId> sizes;
  for (const syntax::Expression* size : grid.call->as<syntax::Call>()->arguments) {
    const Operand given = value(*size);
    if (given.item.integer()) expect_count(context_, given, "a grid's size", 0, UINT32_MAX);
    sizes.push_back(materialize(context_, {expect_unsigned(context_, given, "a grid's size"), size->span}));
  }
  for (const ir::ValueId step : module[code.block].values) {
    if (suits_grid(module, module[step])) continue;
    context_.fault(module[step].span, "a grid can't be computed from this",
                   "the host works the grid out from integer uniforms and constants, with operators, `min`, `max`, "
                   "`clamp` and `select`");
  }
  sizes.resize(3, code.u32(1));
  context_.code(grid.call->span).jump(Op::Return, code.construct(groups, std::move(sizes)));
  return id;
}

}  // namespace spate::dsl
