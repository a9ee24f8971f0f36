#include "spate/compiler/targets/cross/dialects.hpp"

#include <algorithm>
#include <set>

#include "spate/compiler/base/diagnostics.hpp"
#include "spate/compiler/ir/walk.hpp"
#include "spate/compiler/passes/access_by_scalars.hpp"
#include "spate/compiler/passes/globals.hpp"
#include "spate/compiler/passes/polyfill/writer.hpp"

namespace spate::targets::cross {

using namespace passes::polyfill;
using ir::Op;

namespace {

/// A byte-address buffer holds unsigned words, and compilers disagree on what its atomics do with other values.
void make_buffer_atomics_unsigned(ir::Module& module) {
  std::set<ir::GlobalId> buffers;
  ir::walk(module, [&](ir::ValueId id) {
    const ir::Value& value = module[id];
    if (!info(value.op).is(ir::kAtomic) || !is_signed(module[value.type].scalar)) return;
    const ir::GlobalId global = module[ir::root_of(module, value.operands[0])].global();
    if (module[global].space == ir::Space::Buffer) buffers.insert(global);
  });
  for (const ir::GlobalId buffer : buffers) passes::access_by_scalars(module, buffer, Scalar::U32);
}

}  // namespace

void replace_what_hlsl_lacks(ir::Module& module, const EmitOptions& options) {
  make_buffer_atomics_unsigned(module);
  const ir::ValueId count = passes::add_hidden_uniform(module, "group_count", ir::Role::GroupCount, 3);
  replace_instructions(module, [&](Writer& w, const ir::Value& value) -> std::optional<Expr> {
    switch (value.op) {
      case Op::GroupCount:
        if (!options.plain_interface) return w.load(count);
        throw SourceError({.span = value.span,
                           .message = "HLSL has no group_count(), and a plain interface has no hidden parameter for it",
                           .help = "pass the count as a uniform"});
      case Op::AtomicLoad: return w.builder.op(Op::AtomicOr, {value.operands[0], w.builder.constant(value.type, 0)});
      case Op::SubgroupId: {
        const Expr index = w.builder.op(Op::LocalIndex);
        return native(index / w.builder.op(Op::SubgroupSize));
      }
      case Op::SubgroupInclusiveAdd: return apply(Op::SubgroupExclusiveAdd, operands_of(value)) + value.operands[0];
      default: return std::nullopt;
    }
  });
}

void compute_signed_as_unsigned(ir::Module& module) {
  replace_instructions(module, [&](Writer&, const ir::Value& value) -> std::optional<Expr> {
    constexpr std::array kWrapping{Op::Add, Op::Subtract, Op::Multiply, Op::Negate, Op::ShiftLeft};
    const Scalar scalar = module[value.type].scalar;
    if (!std::ranges::contains(kWrapping, value.op) || !is_signed(scalar)) return std::nullopt;
    std::vector<Expr> operands = operands_of(value);
    const size_t numbers = value.op == Op::ShiftLeft ? 1 : operands.size();
    for (Expr& operand : std::span(operands).first(numbers)) {
      operand = as(scalar == Scalar::I32 ? Scalar::U32 : Scalar::U64, operand);
    }
    // SPIRV-Cross would cast to a signed type to negate.
    return as(scalar, value.op == Op::Negate ? 0 - operands[0] : native(apply(value.op, operands)));
  });
}

bool forbids_fusing(const ir::Module& source, const ir::Module& pinned) {
  bool forbids = source.float_mode == FloatMode::Exact;
  ir::walk(source, [&](ir::ValueId id) { forbids |= source[id].exact; });
  ir::walk(pinned, [&](ir::ValueId id) {
    const ir::Value& sum = pinned[id];
    if (sum.op != Op::Add && sum.op != Op::Subtract) return;
    for (const ir::ValueId operand : sum.operands) {
      forbids |= pinned[operand].op == Op::Multiply && (sum.exact || pinned[operand].exact);
    }
  });
  return forbids;
}

}  // namespace spate::targets::cross
