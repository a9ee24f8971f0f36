#include "spate/compiler/passes/share_transcendentals.hpp"

#include <fmt/format.h>

#include "spate/compiler/base/diagnostics.hpp"
#include "spate/compiler/ir/walk.hpp"
#include "spate/compiler/passes/polyfill/elementary.hpp"
#include "spate/compiler/passes/polyfill/writer.hpp"

namespace spate::passes {
namespace {

using namespace polyfill;
using ir::Op;

void refuse_unordered_sum(const ir::Module& module, const ir::Value& value) {
  const bool sums = value.op == Op::SubgroupAdd || value.op == Op::SubgroupInclusiveAdd ||
                    value.op == Op::SubgroupExclusiveAdd || value.op == Op::AtomicAdd;
  if (!sums || !is_float(module[value.type].scalar)) return;
  throw SourceError({.span = value.span.file != nullptr ? value.span : module.span,
                     .message = fmt::format("`{}` on floats is not allowed in exact mode: the device picks the order "
                                            "of the additions",
                                            ir::info(value.op).name),
                     .help = "add in a fixed order, through shuffles or workgroup memory, or drop `precise_math`"});
}

}  // namespace

void share_transcendentals(ir::Module& module) {
  if (module.float_mode != FloatMode::Exact) return;
  ir::walk(module, [&](ir::ValueId id) { refuse_unordered_sum(module, module[id]); });
  replace_instructions(module, [&](Writer&, const ir::Value& value) -> std::optional<Expr> {
    if (!ir::info(value.op).is(ir::kApproximate)) return std::nullopt;
    return to(module[value.type].scalar, elementary_function(value.op, widened_operands_of(value)));
  });
}

}  // namespace spate::passes
