#include "spate/compiler/passes/tiles/code.hpp"

#include <utility>

namespace spate::passes::tiles {

using ir::Op;
using ir::ValueId;

uint32_t Code::invocations() const {
  const auto [x, y, z] = module.workgroup_size;
  return x * y * z;
}

void Code::loop(std::string name, uint32_t count, bool unroll, const Body& body) {
  if (count == 1) {
    body(number(0));
    return;
  }
  const ValueId counter = variable(std::move(name), number(0));
  const ValueId made = builder.loop(
      [&] {
        const Expr turn = load(counter);
        break_if(turn >= count);
        body(turn);
      },
      [&] { store(counter, load(counter) + 1); });
  module[made].immediate = unroll ? 1 : 0;
}

void Code::dealt(uint32_t count, bool unroll, const Body& body) {
  loop("round", (count + invocations() - 1) / invocations(), unroll, [&](const Expr& round) {
    const Expr item = let("item", round * invocations() + invocation());
    if (count % invocations() == 0) {
      body(item);
    } else {
      when(item < count, [&] { body(item); });
    }
  });
}

void Code::either(const Expr& condition, const std::function<void()>& then, const std::function<void()>& otherwise) {
  builder.branch(build(condition), then, otherwise);
}

ValueId Code::array(std::string name, Scalar scalar, uint32_t count) {
  return builder.variable(std::move(name), array_of(scalar, count));
}

std::vector<Expr> Code::get_run(ValueId array, const Expr& index, uint32_t count) {
  const ValueId first = at(array, index);
  if (count == 1) return {load(first)};
  const ValueId run = builder.append(
      {.op = Op::LoadRun, .type = module.types.array(module.type_of(first).element, count), .operands = {first}});
  std::vector<Expr> values;
  values.reserve(count);
  for (uint32_t i = 0; i < count; ++i) values.emplace_back(builder.extract(run, i));
  return values;
}

void Code::set_run(ValueId array, const Expr& index, const std::vector<Expr>& values) {
  if (values.size() == 1) {
    set(array, index, values[0]);
    return;
  }
  std::vector<ValueId> parts;
  parts.reserve(values.size());
  for (const Expr& value : values) parts.push_back(build(value));
  const ir::TypeId type = module.types.array(module[parts[0]].type, static_cast<uint32_t>(parts.size()));
  const ValueId run = builder.construct(type, std::move(parts));
  builder.append({.op = Op::StoreRun, .type = module.types.none(), .operands = {at(array, index), run}});
}

ValueId Copier::operator[](ValueId original) const {
  const auto found = copies_.find(original);
  return found == copies_.end() ? original : found->second;
}

ValueId Copier::copy(ValueId original) {
  ir::Value value = builder_.module[original];
  for (ValueId& operand : value.operands) operand = (*this)[operand];
  for (ir::BlockId& block : value.blocks) {
    if (!block) continue;
    const ir::BlockId source = std::exchange(block, builder_.add_block());
    builder_.within(block, [&] {
      for (const ValueId inner : builder_.module[source].values) copy(inner);
    });
  }
  return copies_[original] = builder_.append(std::move(value));
}

}  // namespace spate::passes::tiles
