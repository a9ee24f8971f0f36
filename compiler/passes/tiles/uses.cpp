#include "spate/compiler/passes/tiles/uses.hpp"

#include <algorithm>

#include "spate/compiler/ir/walk.hpp"

namespace spate::passes::tiles {

using ir::Op;
using ir::ValueId;

bool touches_tiles(const ir::Module& module, ValueId id) {
  const auto is_tile = [&](ValueId value) {
    const ir::Type& type = module.type_of(value);
    return (type.kind == ir::TypeKind::Pointer ? module[type.element] : type).kind == ir::TypeKind::Tile;
  };
  return is_tile(id) || std::ranges::any_of(module[id].operands, is_tile);
}

Uses::Uses(const ir::Module& module) : module_(module), facts_(module.values.size()) {
  number(module[module.entry].body, {});
}

void Uses::number(ir::BlockId block, ValueId loop) {
  for (const ValueId id : module_[block].values) {
    const ir::Value& value = module_[id];
    Facts& own = facts_[id.index];
    own.position = ++count_;
    own.loop = loop;
    for (const ValueId operand : value.operands) facts_[operand.index].users.push_back(id);
    if (writes_buffers(value)) buffer_writes_.push_back(count_);
    if (value.op == Op::TileMulAdd && loop) product_loops_.push_back(loop);
    if (value.op == Op::Store) stores_[value.operands[0]].push_back(count_);
    for (const ir::BlockId inner : value.blocks) {
      if (inner) number(inner, value.op == Op::Loop ? id : loop);
    }
    own.end = count_;
  }
}

bool Uses::writes_buffers(const ir::Value& value) const {
  if (value.op == Op::Call) {
    return std::ranges::any_of(ir::global_uses(module_, value.callee()), &ir::GlobalUse::writes);
  }
  if (!info(value.op).is(ir::kWrites) || value.operands.empty()) return false;
  const ir::Type& first = module_.type_of(value.operands[0]);
  return first.kind == ir::TypeKind::Pointer && first.space == ir::Space::Buffer;
}

bool Uses::is_inside(ValueId instruction, ValueId statement) const {
  const uint32_t position = facts_[instruction.index].position;
  return facts_[statement.index].position < position && position <= facts_[statement.index].end;
}

bool Uses::writes_buffers_in(ValueId statement) const {
  const auto next = std::ranges::upper_bound(buffer_writes_, facts_[statement.index].position);
  return next != buffer_writes_.end() && *next <= facts_[statement.index].end;
}

bool Uses::follows_buffer_writes(ValueId instruction) const {
  uint32_t last = facts_[instruction.index].position;
  for (ValueId loop = facts_[instruction.index].loop; loop; loop = facts_[loop.index].loop)
    last = facts_[loop.index].end;
  return !buffer_writes_.empty() && buffer_writes_.front() <= last;
}

bool Uses::shares_loop_with_product(ValueId instruction) const {
  return std::ranges::contains(product_loops_, facts_[instruction.index].loop);
}

bool Uses::only_feeds_products(ValueId tile) const {
  return std::ranges::all_of(users(tile), [&](ValueId id) {
    const ir::Value& user = module_[id];
    return user.op == Op::TileMulAdd ? user.operands[2] != tile
                                     : user.op == Op::TileTranspose && only_feeds_products(id);
  });
}

Operand Uses::operand(ValueId product, size_t which) const {
  Operand found{.tile = module_[product].operands[which]};
  while (module_[found.tile].op == Op::TileTranspose && only_feeds_products(found.tile)) {
    found = {.tile = module_[found.tile].operands[0], .transposed = !found.transposed};
  }
  return found;
}

uint32_t Uses::horizon(ValueId tile, ValueId loop) const {
  uint32_t last = 0;
  for (const ValueId user : users(tile)) {
    last = std::max(last, facts_[user.index].position - 1);
    // A loop repeats what follows the use.
    for (ValueId around = facts_[user.index].loop; around != loop; around = facts_[around.index].loop) {
      last = std::max(last, facts_[around.index].end);
    }
    if (module_[user].op == Op::TileTranspose) last = std::max(last, horizon(user, loop));
  }
  return last;
}

bool Uses::stays_in_place(ValueId load) const {
  const auto stores = stores_.find(module_[load].operands[0]);
  if (module_[load].op == Op::Load && stores == stores_.end()) return true;
  const std::vector<uint32_t>& writes = module_[load].op == Op::Load ? stores->second : buffer_writes_;
  const Facts& own = facts_[load.index];
  const auto next = std::ranges::upper_bound(writes, own.position);
  return next == writes.end() || *next > horizon(load, own.loop);
}

ValueId Uses::destination(ValueId tile) const {
  if (users(tile).size() != 1) return {};
  const ValueId user = users(tile)[0];
  const bool follows = facts_[user.index].position == facts_[tile.index].position + 1;
  return follows && module_[user].op == Op::Store ? module_[user].operands[0] : ValueId{};
}

}  // namespace spate::passes::tiles
