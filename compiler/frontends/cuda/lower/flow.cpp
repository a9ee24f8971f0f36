#include "spate/compiler/frontends/cuda/lower/flow.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "spate/compiler/base/diagnostics.hpp"
#include "spate/compiler/ir/walk.hpp"

namespace spate::cuda_frontend {
namespace {

using ir::BlockId;
using ir::Op;
using ir::ValueId;

constexpr size_t kDeepestFlow = 90;
constexpr size_t kMostSpeculated = 24;

/// Until its region ends, a jump out of it is a return that names the region's flag.
uint64_t mark_of(ValueId exit) { return uint64_t{exit.index} + 1; }

}  // namespace

Flow::Flow(ir::Module& target, const std::string& name, Span where) : Builder(target), prologue_(add_block()) {
  span = where;
  module.entry = add_function(name, {}, module.types.none());
  block = module[module.entry].body;
  open_ = {prologue_, block};
}

void Flow::finish() {
  std::vector<ValueId>& body = module[module[module.entry].body].values;
  body.insert_range(body.begin(), std::exchange(module[prologue_].values, {}));
}

void Flow::in_prologue(const Action& fill) { within(prologue_, fill); }

bool Flow::is_open(BlockId which) const { return std::ranges::contains(open_, which); }

BlockId Flow::nest(const Action& fill) {
  if (open_.size() > kDeepestFlow) refuse(fmt::format("control flow nests more than {} deep", kDeepestFlow));
  const BlockId inner = open_.emplace_back(add_block());
  within(inner, fill);
  open_.pop_back();
  return inner;
}

void Flow::splice(BlockId inner) { module[block].values.append_range(std::exchange(module[inner].values, {})); }

void Flow::append_if(ValueId condition, BlockId then, BlockId otherwise) {
  append({.op = Op::If, .type = module.types.none(), .operands = {condition}, .blocks = {then, otherwise}});
}

void Flow::when(ValueId condition, const Action& then, const Action& otherwise) {
  if (const auto known = module.constant_bits(condition)) {
    if (const Action& taken = *known != 0 ? then : otherwise) taken();
    return;
  }
  const BlockId first = nest(then);
  append_if(condition, first, nest(otherwise));
}

/// Whether running the block for nothing is cheap, and can't be a fault to the checker.
bool Flow::is_harmless(BlockId inner) const {
  const std::vector<ValueId>& values = module[inner].values;
  return values.size() <= kMostSpeculated && std::ranges::all_of(values, [&](ValueId id) {
           const ir::Value& value = module[id];
           if (value.op == Op::Load) return module.type_of(value.operands[0]).space == ir::Space::Function;
           if (value.op == Op::Element) {
             const ir::Type& whole = module[module.type_of(value.operands[0]).element];
             return module.constant_bits(value.operands[1]).value_or(UINT64_MAX) <
                    std::max<uint64_t>(whole.count, whole.members.size());
           }
           if (value.op == Op::Divide || value.op == Op::Remainder) return module[value.operands[1]].op == Op::Constant;
           return (info(value.op).traits & ~ir::kBuiltin) == ir::kPure;
         });
}

ValueId Flow::choose(ValueId condition, const Maker& if_true, const Maker& if_false) {
  if (const auto known = module.constant_bits(condition)) return *known != 0 ? if_true() : if_false();
  ValueId yes;
  ValueId no;
  const BlockId then = nest([&] { yes = if_true(); });
  const BlockId otherwise = nest([&] { no = if_false(); });
  if (module.type_of(yes).is_scalar_or_vector() && is_harmless(then) && is_harmless(otherwise)) {
    splice(then);
    splice(otherwise);
    if (no == boolean(false)) return op(Op::And, {condition, yes});
    return yes == boolean(true) ? op(Op::Or, {condition, no}) : select(condition, yes, no);
  }
  const bool has_default = module[no].op == Op::Constant;
  const ValueId chosen = variable("chosen", module[yes].type, has_default ? no : ValueId{});
  within(then, [&] { store(chosen, yes); });
  if (!has_default) within(otherwise, [&] { store(chosen, no); });
  append_if(condition, then, otherwise);
  return load(chosen);
}

void Flow::repeat(bool unrolled, const Action& body, const Action& step) {
  append({.op = Op::Loop, .type = module.types.none(), .blocks = {nest(body), nest(step)}, .immediate = unrolled});
}

void Flow::region(const std::function<void(ValueId)>& fill) {
  const ValueId exit = variable("left", module.types.scalar(Scalar::Bool));
  const BlockId body = nest([&] { fill(exit); });
  resolve_exits(body, exit, false, 0);
  splice(body);
}

void Flow::leave(ValueId exit) { append({.op = Op::Return, .type = module.types.none(), .immediate = mark_of(exit)}); }

bool Flow::holds_exit(ValueId instruction, ValueId exit) const {
  const ir::Value& value = module[instruction];
  if (value.op == Op::Return) return value.immediate == mark_of(exit);
  return std::ranges::any_of(value.blocks, [&](BlockId inner) {
    return inner && std::ranges::any_of(module[inner].values, [&](ValueId id) { return holds_exit(id, exit); });
  });
}

/// A jump sets the flag, and breaks out of each loop on its way. What it would skip moves to the other side of its `if`
/// where that is enough, and otherwise under a test of the flag.
void Flow::resolve_exits(BlockId inner, ValueId exit, bool in_loop, uint32_t depth) {
  if (depth > kDeepestFlow) refuse(fmt::format("there are more than {} ways out of this code", kDeepestFlow));
  const std::vector<ValueId> before = std::exchange(module[inner].values, {});
  Builder out(module, inner);
  for (auto at = before.begin(); at != before.end(); ++at) {
    const ir::Value& value = module[*at];
    const bool exits = holds_exit(*at, exit);
    out.span = value.span;
    if (exits && value.op == Op::Return) {
      out.store(exit, boolean(true));
      if (in_loop) out.jump(Op::Break);
      return;
    }
    module[inner].values.push_back(*at);
    if (!exits) continue;

    std::span<const ValueId> rest(at + 1, before.end());
    if (value.op == Op::If && !in_loop) {
      const bool first_goes_on = ir::falls_through(module, value.blocks[0]);
      const bool second_goes_on = ir::falls_through(module, value.blocks[1]);
      if (first_goes_on != second_goes_on) module[value.blocks[first_goes_on ? 0 : 1]].values.append_range(rest);
      if (!first_goes_on || !second_goes_on) rest = {};
    }
    for (const BlockId side : value.blocks) resolve_exits(side, exit, in_loop || value.op == Op::Loop, depth + 1);
    if (in_loop) {
      if (value.op == Op::Loop) out.branch(out.load(exit), [&] { out.jump(Op::Break); });
      continue;
    }
    if (rest.empty()) return;
    const BlockId guarded = module[out.branch(out.op(Op::Not, {out.load(exit)}), {})].blocks[0];
    module[guarded].values.append_range(rest);
    return resolve_exits(guarded, exit, false, depth + 1);
  }
}

void Flow::expect(ValueId condition, std::string text) {
  if (condition == boolean(true)) return;
  append({.op = Op::Assert, .type = module.types.none(), .operands = {condition}, .name = std::move(text)});
}

void Flow::refuse(std::string message, std::string help) const {
  throw SourceError({.span = span, .message = std::move(message), .help = std::move(help)});
}

}  // namespace spate::cuda_frontend
