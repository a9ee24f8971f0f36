#include "spate/compiler/passes/tiles/lookahead.hpp"

#include <algorithm>

#include "spate/compiler/ir/walk.hpp"
#include "spate/compiler/passes/meetings.hpp"

namespace spate::passes::tiles {

using ir::Op;
using ir::ValueId;

/// Gathers the statements of a loop's body and step that some values depend on.
class Lookahead::Slicer {
 public:
  Slicer(const ir::Module& module, const Uses& uses, ValueId loop) : module_(module), uses_(uses), loop_(loop) {
    for (const ir::BlockId block : module[loop].blocks) statements.append_range(module[block].values);
  }

  std::vector<ValueId> statements;
  std::set<ValueId> needed;
  std::set<ValueId> variables;  ///< From outside the loop, which it changes.
  bool can_run_ahead = true;

  void need(ValueId id) {
    if (!seen_.insert(id).second) return;
    if (uses_.is_inside(id, loop_)) need_statement_of(id);
    if (module_[id].op != Op::Variable) return;
    ir::walk(module_, module_[module_.entry].body, [&](ValueId store) {
      const ir::Value& value = module_[store];
      if (value.op != Op::Store || ir::root_of(module_, value.operands[0]) != id || !uses_.is_inside(store, loop_))
        return;
      need_statement_of(store);
      if (!uses_.is_inside(id, loop_)) variables.insert(id);
    });
  }

  /// Whether the statement can leave the loop or end its turn.
  bool jumps(ValueId id, bool in_inner_loop = false) const {
    const ir::Value& value = module_[id];
    if (info(value.op).is(ir::kJump)) return value.op == Op::Return || !in_inner_loop;
    return std::ranges::any_of(value.blocks, [&](ir::BlockId block) {
      return block && std::ranges::any_of(module_[block].values, [&](ValueId inner) {
               return jumps(inner, in_inner_loop || value.op == Op::Loop);
             });
    });
  }

 private:
  void need_statement_of(ValueId id) {
    const ValueId statement =
        *std::ranges::find_if(statements, [&](ValueId other) { return other == id || uses_.is_inside(id, other); });
    if (!needed.insert(statement).second) return;
    const auto take = [&](ValueId part) {
      can_run_ahead &= is_harmless(part);
      for (const ValueId operand : module_[part].operands) {
        // A copy of the variable would be missed by a pointer that was made before the loop.
        const bool stale = module_[operand].op == Op::Element && !uses_.is_inside(operand, loop_);
        can_run_ahead &= !stale;
        need(operand);
      }
    };
    take(statement);
    for (const ir::BlockId block : module_[statement].blocks) {
      if (block) ir::walk(module_, block, take);
    }
  }

  bool is_harmless(ValueId id) const {
    const ir::Value& value = module_[id];
    if (touches_tiles(module_, id) || (info(value.op).traits & (ir::kTogether | ir::kVaries)) != 0) return false;
    if (value.op == Op::Call) {
      bool harmless = true;
      ir::walk(module_, module_[value.callee()].body, [&](ValueId inner) { harmless &= is_harmless(inner); });
      return harmless;
    }
    const bool on_pointer = !value.operands.empty() && module_.type_of(value.operands[0]).kind == ir::TypeKind::Pointer;
    return !on_pointer || module_.type_of(value.operands[0]).space != ir::Space::Workgroup;
  }

  const ir::Module& module_;
  const Uses& uses_;
  ValueId loop_;
  std::set<ValueId> seen_;
};

std::optional<Lookahead> Lookahead::of(const ir::Module& module, const Uses& uses, ValueId loop,
                                       const std::vector<ValueId>& loads) {
  Slicer slicer(module, uses, loop);
  const std::vector<ValueId>& statements = slicer.statements;
  const auto jumps = [&](ValueId id) { return slicer.jumps(id); };
  const auto test = std::ranges::find_if(statements, jumps);
  if (test >= std::ranges::find_first_of(statements, loads) || !loop_goes_on_when(module, *test) ||
      std::any_of(test + 1, statements.end(), jumps) || uses.writes_buffers_in(loop)) {
    return std::nullopt;
  }
  slicer.need(module[*test].operands[0]);
  for (const ValueId load : loads) {
    for (const ValueId operand : module[load].operands) slicer.need(operand);
  }
  if (!slicer.can_run_ahead) return std::nullopt;

  Lookahead ahead;
  ahead.test_ = *test;
  ahead.variables_.assign_range(slicer.variables);
  for (const ValueId id : statements) {
    if (id == *test || slicer.needed.contains(id)) ahead.statements_.push_back(id);
  }
  return ahead;
}

void Lookahead::start(Code& code) {
  for (const ValueId variable : variables_) {
    copies_.push_back(code.variable(code.module[variable].name + "_ahead", code.load(variable)));
  }
  more_ = code.variable("more_turns", code.builder.boolean(true));
}

void Lookahead::advance(Code& code, const std::function<void(const Copier&)>& fetch) const {
  Copier copier(code.builder);
  for (size_t i = 0; i < variables_.size(); ++i) copier.replace(variables_[i], copies_[i]);
  const auto test = std::ranges::find(statements_, test_);
  code.when(code.load(more_), [&] {
    for (auto statement = statements_.begin(); statement != test; ++statement) copier.copy(*statement);
    const Expr condition = copier[code.module[test_].operands[0]];
    const Expr goes_on = code.now(loop_goes_on_when(code.module, test_) == true ? condition : !condition);
    code.store(more_, goes_on);
    code.when(goes_on, [&] {
      for (auto statement = test + 1; statement != statements_.end(); ++statement) copier.copy(*statement);
      fetch(copier);
    });
  });
}

}  // namespace spate::passes::tiles
