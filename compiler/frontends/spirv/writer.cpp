#include "spate/compiler/frontends/spirv/writer.hpp"

#include <algorithm>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/ir/validate.hpp"
#include "spate/compiler/ir/walk.hpp"

namespace spate::spirv_frontend {

using ir::Op;
using ir::ValueId;

namespace {

/// Leaves room for the blocks that passes add.
constexpr uint32_t kDeepest = ir::kDeepestNesting - 20;

bool continues(const ir::Module& module, ir::BlockId block) {
  return std::ranges::any_of(module[block].values, [&](ValueId id) {
    const ir::Value& value = module[id];
    if (value.op != Op::If) return value.op == Op::Continue;
    return continues(module, value.blocks[0]) || continues(module, value.blocks[1]);
  });
}

}  // namespace

Writer::Writer(ir::Module& target, ir::FunctionId function)
    : Builder(target, target[function].body), body_(target[function].body), prologue_(add_block()) {}

ir::BlockId Writer::nest(const Fill& fill) {
  if (++depth_ > kDeepest) fail("control flow nests more than {} deep", kDeepest);
  const ir::BlockId inner = add_block();
  const Span outer = span;
  if (fill) within(inner, fill);
  span = outer;
  closed_.insert(inner);
  for (const ValueId value : module[inner].values) out_of_reach_[value] = inner;
  --depth_;
  return inner;
}

void Writer::add_if(ValueId condition, const Fill& then, const Fill& otherwise) {
  append({.op = Op::If, .type = module.types.none(), .operands = {condition}, .blocks = {nest(then), nest(otherwise)}});
}

void Writer::add_loop(const Fill& body, const Fill& step, bool unroll) {
  const ir::BlockId first = nest(body);
  const ir::BlockId second = nest([&] {
    if (!continues(module, first) && ir::falls_through(module, first)) body_before_[block] = first;
    if (step) step();
  });
  append({.op = Op::Loop, .type = module.types.none(), .blocks = {first, second}, .immediate = unroll ? 1U : 0U});
}

ValueId Writer::declare(std::string name, ir::TypeId type, const std::function<ValueId()>& initial) {
  ValueId declared;
  within(prologue_, [&] { declared = variable(std::move(name), type, initial ? initial() : ValueId{}); });
  return declared;
}

ValueId Writer::reach(ValueId value) {
  const auto defined = out_of_reach_.find(value);
  if (defined == out_of_reach_.end()) return value;
  const ir::Value& definition = module[value];
  if (definition.op == Op::Load && module.type_of(definition.operands[0]).space == ir::Space::Uniform) {
    return load(definition.operands[0]);
  }
  ValueId& home = homes_[value];
  if (!home) {
    home = declare(definition.name, definition.type);
    const ValueId copy = module.values.add(
        {.op = Op::Store, .type = module.types.none(), .operands = {home, value}, .span = definition.span});
    std::vector<ValueId>& values = module[defined->second].values;
    values.insert(std::ranges::find(values, value) + 1, copy);
  }
  return load(home);
}

void Writer::assign(ValueId pointer, ValueId value) {
  // Slang computes `sum += x` in the body and stores it in the step. Storing it in the body saves a second variable.
  bool in_body = module[pointer].op == Op::Variable && body_before_.contains(block) && out_of_reach_.contains(value) &&
                 out_of_reach_[value] == body_before_[block];
  if (in_body) {
    ir::walk(module, block,
             [&](ValueId id) { in_body = in_body && !std::ranges::contains(module[id].operands, pointer); });
  }
  within(in_body ? body_before_[block] : block, [&] { store(pointer, in_body ? value : reach(value)); });
}

ValueId Writer::part(ValueId whole, uint32_t index) {
  const ir::Value& made = module[whole];
  if (made.op == Op::Construct && index < made.operands.size()) return made.operands[index];
  return extract(reach(whole), index);
}

ValueId Writer::build(ir::TypeId type, const std::function<ValueId(uint32_t)>& part_at) {
  const ir::Type& whole = module[type];
  std::vector<ValueId> parts(whole.kind == ir::TypeKind::Struct ? whole.members.size() : whole.count);
  for (uint32_t index = 0; index < parts.size(); ++index) parts[index] = reach(part_at(index));
  return construct(type, std::move(parts));
}

void Writer::finish() {
  std::vector<ValueId>& values = module[body_].values;
  values.insert_range(values.begin(), module[prologue_].values);
  module[prologue_].values.clear();
}

}  // namespace spate::spirv_frontend
