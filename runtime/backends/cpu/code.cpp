#include "spate/runtime/backends/cpu/code.hpp"

#include <unordered_map>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/ir/walk.hpp"

namespace spate::backends::cpu {

using ir::Op;
using ir::TypeKind;
using ir::ValueId;

Code::Code(ir::Module module)
    : module_(std::move(module)),
      invocations_(module_.workgroup_size[0] * module_.workgroup_size[1] * module_.workgroup_size[2]),
      places_(module_.values.size()) {
  for (const ir::Global& global : module_.globals) place(global.pointer);
  ir::walk(module_, [&](ValueId id) {
    for (const ValueId operand : module_[id].operands) {
      if (module_[operand].op != Op::Constant || first_register(operand) != kUnplaced) continue;
      place(operand);
      constants_.push_back(operand);
    }
  });
  for (const ir::FunctionId function : ir::reached_functions(module_, module_.entry)) {
    // A caller's values are live across a call, so functions share no registers.
    free_registers_.clear();
    for (const ValueId parameter : module_[function].parameters) place(parameter);
    place_block(module_[function].body);
  }
}

void Code::check_size(uint64_t bytes_each) const {
  constexpr uint64_t kMostBytes = uint64_t{1} << 30;
  if (bytes_each > kMostBytes / invocations_) {
    fail("its {} invocations need {} bytes each for their own values, and the interpreter allows {} for a workgroup",
         invocations_, bytes_each, kMostBytes);
  }
}

const std::vector<Leaf>& Code::leaves_of(ir::TypeId id) {
  if (const auto known = leaves_.find(id); known != leaves_.end()) return known->second;
  check_size(module_.types.size_of(id) * sizeof(Leaf));
  const ir::Type& type = module_[id];
  std::vector<Leaf> leaves;
  const auto add_part = [&](ir::TypeId part, uint64_t offset) {
    for (const Leaf& leaf : leaves_of(part))
      leaves.push_back({static_cast<uint32_t>(offset + leaf.offset), leaf.bytes});
  };
  for (uint32_t i = 0; i < type.members.size(); ++i) add_part(type.members[i].type, module_.types.offset_of(id, i));
  for (uint32_t i = 0; i < type.count; ++i) {
    if (type.kind == TypeKind::Array) {
      add_part(type.element, i * module_.types.stride_of(type.element));
    } else {
      leaves.push_back({i * bytes_of(type.scalar), bytes_of(type.scalar)});
    }
  }
  return leaves_[id] = std::move(leaves);
}

uint32_t Code::first_leaf(ir::TypeId whole, uint32_t index) const {
  const ir::Type& type = module_[whole];
  if (type.kind == TypeKind::Array) return index * static_cast<uint32_t>(leaves_.at(type.element).size());
  size_t first = 0;
  for (uint32_t i = 0; i < index; ++i) first += leaves_.at(type.members[i].type).size();
  return static_cast<uint32_t>(first);
}

void Code::place(ValueId id) {
  const ir::Value& value = module_[id];
  const ir::Type& type = module_[value.type];
  Place& place = places_[id.index];
  if (type.kind == TypeKind::Pointer) {
    place.root = ir::root_of(module_, id);
    place.registers = 1;
  } else {
    place.leaves = &leaves_of(value.type);
    place.registers = static_cast<uint32_t>(place.leaves->size());
  }
  if (value.op == Op::Variable) {
    place.frame_offset = frame_bytes_;
    frame_bytes_ += module_.types.size_of(type.element);
  }
  if (const auto run = free_registers_.find(place.registers); run != free_registers_.end()) {
    place.first_register = run->second;
    free_registers_.erase(run);
  } else {
    place.first_register = register_count_;
    register_count_ += place.registers;
  }
  check_size(frame_bytes_ + (register_count_ * sizeof(uint64_t)));
}

void Code::place_block(ir::BlockId block) {
  const std::vector<ValueId>& values = module_[block].values;
  // A use in a nested block counts as one by the instruction that holds it.
  std::unordered_map<uint32_t, size_t> last_uses;
  for (size_t at = 0; at < values.size(); ++at) {
    const auto note_uses = [&](ValueId user) {
      for (const ValueId operand : module_[user].operands) {
        if (const auto use = last_uses.find(operand.index); use != last_uses.end()) use->second = at;
      }
    };
    note_uses(values[at]);
    for (const ir::BlockId inner : module_[values[at]].blocks) {
      if (inner) ir::walk(module_, inner, note_uses);
    }
    last_uses[values[at].index] = at;
  }
  std::vector<std::vector<ValueId>> dying(values.size());
  for (const ValueId id : values) dying[last_uses[id.index]].push_back(id);

  for (size_t at = 0; at < values.size(); ++at) {
    place(values[at]);
    for (const ir::BlockId inner : module_[values[at]].blocks) {
      if (inner) place_block(inner);
    }
    for (const ValueId dead : dying[at]) free_registers_.emplace(places_[dead.index].registers, first_register(dead));
  }
}

}  // namespace spate::backends::cpu
