#include "spate/compiler/passes/split_sparse_loads.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <ranges>
#include <utility>

#include "spate/compiler/ir/walk.hpp"

namespace spate::passes {
namespace {

/// Which components of each vector are used, as a driver would find. It only chooses between two ways to load the same
/// value, so it may guess.
class ComponentUses {
 public:
  explicit ComponentUses(const ir::Module& module) : module_(module), masks_(module.values.size()) {
    std::vector<ir::ValueId> order;
    ir::walk(module, [&](ir::ValueId id) {
      order.push_back(id);
      if (const auto index = constant_part(module[id], ir::Op::Extract)) {
        parts_[{module[id].operands[0], *index}].push_back(id);
      }
    });
    while (std::exchange(changed_, false)) {
      for (const ir::ValueId id : order | std::views::reverse) pass_to_operands(id);
    }
  }

  /// The values that are taken from one part of these.
  std::vector<ir::ValueId> part_of(const std::vector<ir::ValueId>& wholes, uint32_t index) const {
    std::vector<ir::ValueId> found;
    for (const ir::ValueId whole : wholes) {
      if (const auto part = parts_.find({whole, index}); part != parts_.end()) found.append_range(part->second);
    }
    return found;
  }

  /// Whether these copies of one value are, or hold, a vector of which one component is used.
  bool is_sparse(const std::vector<ir::ValueId>& copies) const {
    if (copies.empty()) return false;
    const ir::Type& type = module_.type_of(copies[0]);
    if (type.kind == ir::TypeKind::Vector) {
      uint32_t mask = 0;
      for (const ir::ValueId copy : copies) mask |= masks_[copy.index];
      return std::has_single_bit(mask);
    }
    return std::ranges::any_of(std::views::iota(0U, parts_in(type)),
                               [&](uint32_t index) { return is_sparse(part_of(copies, index)); });
  }

  static uint32_t parts_in(const ir::Type& type) {
    constexpr uint32_t kLongestArray = 64;
    if (type.kind == ir::TypeKind::Struct) return static_cast<uint32_t>(type.members.size());
    const bool short_array = type.kind == ir::TypeKind::Array && type.count <= kLongestArray;
    return short_array || type.kind == ir::TypeKind::Vector ? type.count : 0;
  }

 private:
  static constexpr uint32_t kAll = 0xF;

  std::optional<uint64_t> constant_part(const ir::Value& value, ir::Op op) const {
    return value.op == op ? module_.constant_bits(value.operands[1]) : std::nullopt;
  }

  void use(ir::ValueId id, uint32_t mask) {
    changed_ |= (mask & ~masks_[id.index]) != 0;
    masks_[id.index] |= mask;
  }

  /// A variable's pointer stands for the vector in it.
  void pass_to_operands(ir::ValueId id) {
    const ir::Value& value = module_[id];
    const ir::Type& type = module_[value.type];
    const auto index = constant_part(value, value.op == ir::Op::Element ? ir::Op::Element : ir::Op::Extract);
    if (index) return use(value.operands[0], *index < 4 ? 1U << *index : kAll);
    if (value.op == ir::Op::Load) return use(value.operands[0], masks_[id.index]);
    if (value.op == ir::Op::Store && module_[value.operands[0]].op == ir::Op::Variable) {
      return use(value.operands[1], masks_[value.operands[0].index]);
    }
    const bool by_component = value.op == ir::Op::Variable || (type.kind == ir::TypeKind::Vector && !value.calls());
    for (size_t i = 0; i < value.operands.size(); ++i) {
      const uint32_t own = by_component ? masks_[id.index] : kAll;
      use(value.operands[i], value.op == ir::Op::Call ? masks_[module_[value.callee()].parameters[i].index] : own);
    }
  }

  const ir::Module& module_;
  std::vector<uint32_t> masks_;
  std::map<std::pair<ir::ValueId, uint64_t>, std::vector<ir::ValueId>> parts_;
  bool changed_ = true;
};

ir::ValueId load_in_parts(ir::Builder& builder, const ComponentUses& uses, ir::ValueId pointer,
                          const std::vector<ir::ValueId>& copies) {
  if (!uses.is_sparse(copies)) return builder.load(pointer);
  const ir::TypeId type = builder.module[copies[0]].type;
  std::vector<ir::ValueId> parts(ComponentUses::parts_in(builder.module[type]));
  for (uint32_t i = 0; i < parts.size(); ++i) {
    parts[i] = load_in_parts(builder, uses, builder.element(pointer, builder.u32(i)), uses.part_of(copies, i));
  }
  return builder.construct(type, std::move(parts));
}

}  // namespace

void split_sparse_loads(ir::Module& module) {
  const ComponentUses uses(module);
  ir::rewrite(module, [&](ir::Builder& builder, ir::ValueId id) {
    if (module[id].op != ir::Op::Load) return id;
    const ir::ValueId pointer = module[id].operands[0];
    const ir::Space space = module.type_of(pointer).space;
    const bool in_memory = space == ir::Space::Buffer || space == ir::Space::Workgroup;
    return in_memory && uses.is_sparse({id}) ? load_in_parts(builder, uses, pointer, {id}) : id;
  });
}

}  // namespace spate::passes
