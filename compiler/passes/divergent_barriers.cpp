#include "spate/compiler/passes/divergent_barriers.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/format.h>

#include "spate/compiler/ir/walk.hpp"
#include "spate/compiler/passes/meetings.hpp"
#include "spate/compiler/passes/uniformity.hpp"

namespace spate::passes {
namespace {

using ir::Op;
using ir::ValueId;

/// Explains why only some invocations reach an instruction.
class Partings {
 public:
  explicit Partings(const ir::Module& module) : uniformity(module), module_(module), home_(module.values.size()) {
    for (const ir::FunctionId function : ir::reached_functions(module, module.entry)) {
      ir::walk(module, module[function].body, [&](ValueId id) {
        home_[id.index] = function;
        if (module[id].calls() && uniformity.diverges(id))
          calls_.try_emplace({module[id].callee(), uniformity.parted_by(id)}, id);
      });
    }
  }

  std::vector<Note> notes(ValueId instruction) const {
    const ValueId branch = uniformity.parted_by(instruction);
    std::vector<Note> notes;
    for (ir::FunctionId function = home_[instruction.index]; function != home_[branch.index];) {
      const ValueId call = calls_.at({function, branch});
      notes.push_back({module_[call].span, fmt::format("`{}` is called here", module_[function].name)});
      function = home_[call.index];
    }
    // A condition with a name was written elsewhere, and it is the branch that matters.
    const ir::Value& condition = module_[module_[branch].operands[0]];
    const bool in_place = condition.name.empty() && condition.span.file != nullptr;
    notes.push_back({in_place ? condition.span : module_[branch].span, "this condition varies by invocation"});
    return notes;
  }

  const Uniformity uniformity;

 private:
  const ir::Module& module_;
  std::vector<ir::FunctionId> home_;
  std::map<std::pair<ir::FunctionId, ValueId>, ValueId>
      calls_;  ///< By callee, and by the branch that parts its callers.
};

std::string operand_name(const ir::Module& module, const ir::Value& value, size_t at) {
  if (value.op == Op::TileMap) {
    const std::string& name = module[module[value.callee()].parameters[at + 2]].name;
    return name.empty() ? "a scalar in this operation on tiles" : fmt::format("`{}`, which this map uses,", name);
  }
  switch (static_cast<ir::TileOperand>(at)) {
    case ir::TileOperand::Layer: return "the layer of this tile";
    case ir::TileOperand::Row: return "the row of this tile";
    case ir::TileOperand::Column: return "the column of this tile";
    default: return "the view of this tile";
  }
}

}  // namespace

void warn_of_divergent_barriers(const ir::Module& module, Diagnostics& diagnostics) {
  if (!Meetings(module, Meeting::Workgroup).in(module.entry)) return;
  const Partings partings(module);
  ir::walk(module, [&](ValueId id) {
    if (module[id].op != Op::Barrier || !partings.uniformity.diverges(id)) return;
    diagnostics.report({.severity = Severity::Warning,
                        .span = module[id].span,
                        .message = "this barrier may not be reached by every invocation of the workgroup",
                        .help = "let all invocations reach the barrier, and put only the work under the condition",
                        .notes = partings.notes(id)});
  });
}

bool check_uniform_tiles(const ir::Module& module, Diagnostics& diagnostics) {
  const auto is_tile = [&](ValueId id) { return module.type_of(id).kind == ir::TypeKind::Tile; };
  std::vector<ValueId> uses;
  ir::walk(module, [&](ValueId id) {
    const ir::Value& value = module[id];
    const bool hands_on =
        (value.op == Op::Store || value.op == Op::Return) && std::ranges::any_of(value.operands, is_tile);
    if (hands_on || info(value.op).is(ir::kOnTiles)) uses.push_back(id);
  });
  if (uses.empty()) return true;

  const size_t errors = diagnostics.errors_reported();
  const Partings partings(module);
  std::set<ValueId> blamed;  // One error for each cause.
  for (const ValueId id : uses) {
    const ir::Value& value = module[id];
    if (const ValueId branch = partings.uniformity.parted_by(id)) {
      if (!blamed.insert(branch).second) continue;
      diagnostics.report({.span = value.span,
                          .message = "this use of a tile may not be reached by every invocation of the workgroup",
                          .help =
                              "a tile belongs to the whole workgroup, so conditions around it may depend on uniforms "
                              "and `group_id()`, but not on the invocation",
                          .notes = partings.notes(id)});
      continue;
    }
    const auto varying = std::ranges::find_if(
        value.operands, [&](ValueId operand) { return !is_tile(operand) && partings.uniformity.varies(operand); });
    if (!blamed.empty() || !info(value.op).is(ir::kOnTiles) || varying == value.operands.end()) continue;
    diagnostics.report(
        {.span = value.span,
         .message = operand_name(module, value, varying - value.operands.begin()) + " varies by invocation",
         .help = "a tile belongs to the whole workgroup, so all invocations must give it the same values",
         .notes = {{module[*varying].span, "the value comes from here"}}});
  }
  return diagnostics.errors_reported() == errors;
}

}  // namespace spate::passes
