#include "spate/runtime/backends/cpu/address_space.hpp"

#include <algorithm>
#include <cstring>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/ir/walk.hpp"
#include "spate/runtime/backends/cpu/arithmetic.hpp"

namespace spate::backends::cpu {
namespace {

using ir::Op;
using ir::TypeKind;
using ir::ValueId;

uint32_t smallest_scalar(const ir::Module& module, ir::TypeId type) {
  uint32_t bytes = sizeof(uint64_t);
  for (uint32_t i = 0; i < kScalarCount; ++i) {
    const auto scalar = static_cast<Scalar>(i);
    if (module.types.holds_scalar(type, scalar)) bytes = std::min(bytes, bytes_of(scalar));
  }
  return bytes;
}

uint64_t read_bits(const std::byte* from, uint32_t bytes) {
  uint64_t bits = 0;
  std::memcpy(&bits, from, bytes);
  return bits;
}

uint64_t after_atomic(Op op, Scalar scalar, uint64_t old, uint64_t first, uint64_t last) {
  switch (op) {
    case Op::AtomicAdd: return combine(Op::Add, scalar, old, last);
    case Op::AtomicMin: return combine(Op::Min, scalar, old, last);
    case Op::AtomicMax: return combine(Op::Max, scalar, old, last);
    case Op::AtomicAnd: return old & last;
    case Op::AtomicOr: return old | last;
    case Op::AtomicXor: return old ^ last;
    case Op::AtomicExchange: return last;
    case Op::AtomicCompareExchange: return old == first ? last : old;
    default: bug("the interpreter lacks {}", ir::info(op).name);
  }
}

}  // namespace

AddressSpace::AddressSpace(const Code& code, std::span<const std::span<std::byte>> arguments, Registers& registers,
                           Reporter& reporter)
    : code_(code),
      module_(code.module()),
      registers_(registers),
      reporter_(reporter),
      globals_(module_.globals.size()),
      frames_(code.frame_bytes() * code.invocations()) {
  const std::vector<ir::GlobalUse> uses = ir::global_uses(module_, module_.entry);
  for (uint32_t i = 0; i < globals_.size(); ++i) {
    const ir::Global& global = module_[ir::GlobalId{i}];
    const uint64_t size = module_.types.size_of(global.type);
    if (!uses[i].used()) continue;
    if (global.space == ir::Space::Workgroup) {
      globals_[i] = {.bytes = workgroup_memory_.emplace_back(size),
                     .shadow = &shadows_.emplace_back(size, smallest_scalar(module_, global.type), false),
                     .starts_unwritten = true};
      continue;
    }
    if (global.role != ir::Role::Declared || global.parameters[0] >= arguments.size() ||
        arguments[global.parameters[0]].size() < size) {
      fail("the kernel's IR and its parameters disagree about {}", global.name);
    }
    globals_[i].bytes = arguments[global.parameters[0]];
  }
  watch_written_buffers();
  ir::walk(module_, [&](ValueId id) {
    if (module_[id].op == Op::AtomicExchange) atomic_stores_.insert(id);
    for (const ValueId operand : module_[id].operands) atomic_stores_.erase(operand);
  });
}

/// Views that overlap share a shadow, so that a race between two names for the same bytes is found.
void AddressSpace::watch_written_buffers() {
  const std::vector<ir::GlobalUse> uses = ir::global_uses(module_, module_.entry);
  const auto start = [&](uint32_t i) { return reinterpret_cast<uintptr_t>(globals_[i].bytes.data()); };
  std::vector<uint32_t> buffers;
  for (uint32_t i = 0; i < globals_.size(); ++i) {
    if (module_[ir::GlobalId{i}].space == ir::Space::Buffer && !globals_[i].bytes.empty()) buffers.push_back(i);
  }
  std::ranges::sort(buffers, {}, start);

  for (auto first = buffers.begin(); first != buffers.end();) {
    uintptr_t end = start(*first) + 1;
    uint32_t granule = sizeof(uint32_t);
    bool written = false;
    auto next = first;
    for (; next != buffers.end() && start(*next) < end; ++next) {
      end = std::max(end, start(*next) + globals_[*next].bytes.size());
      granule = std::min(granule, smallest_scalar(module_, module_[ir::GlobalId{*next}].type));
      written |= uses[*next].writes;
    }
    if (written) {
      Shadow& shadow = shadows_.emplace_back(end - start(*first), granule, true);
      for (const uint32_t i : std::span(first, next)) {
        globals_[i].shadow = &shadow;
        globals_[i].shadow_offset = start(i) - start(*first);
      }
    }
    first = next;
  }
}

void AddressSpace::start_workgroup() {
  for (Shadow& shadow : shadows_) shadow.start_workgroup(reporter_.phase());
}

AddressSpace::Region AddressSpace::region_of(ValueId pointer) {
  const ValueId root = code_.root(pointer);
  if (module_[root].op == Op::Global) return globals_[module_[root].global().index];
  return {.bytes = std::span(frames_).subspan(code_.frame_offset(root)), .lane_stride = code_.frame_bytes()};
}

std::string AddressSpace::name_of_place(ValueId pointer, uint64_t offset, ir::TypeId down_to) const {
  const ir::Value& root = module_[code_.root(pointer)];
  std::string name = root.name;
  for (ir::TypeId id = module_[root.type].element; id != down_to && module_[id].kind != TypeKind::Scalar;) {
    const ir::Type& type = module_[id];
    if (type.kind == TypeKind::Vector) return fmt::format("{}.{}", name, "xyzw"[offset / bytes_of(type.scalar)]);
    if (type.kind == TypeKind::Array) {
      const uint64_t stride = module_.types.stride_of(type.element);
      name += fmt::format("[{}]", offset / stride);
      offset %= stride;
      id = type.element;
    } else {
      auto member = static_cast<uint32_t>(type.members.size() - 1);
      while (module_.types.offset_of(id, member) > offset) --member;
      name += "." + type.members[member].name;
      offset -= module_.types.offset_of(id, member);
      id = type.members[member].type;
    }
  }
  return name;
}

std::byte* AddressSpace::reach(const Region& region, ValueId id, uint32_t lane, uint64_t offset, uint32_t bytes,
                               AccessKind kind) {
  if (region.shadow != nullptr) {
    const Access access{.phase = reporter_.phase(), .lane = lane, .instruction = id};
    const auto place = [&] { return name_of_place(module_[id].operands[0], offset); };
    if (region.starts_unwritten && kind != AccessKind::Write && !region.shadow->is_written(offset) &&
        !atomic_stores_.contains(id)) {
      reporter_.uninitialized(place(), access);
    }
    if (const auto conflict = region.shadow->note(region.shadow_offset + offset, bytes, kind, access)) {
      reporter_.race(place(), kind, access, *conflict);
    }
  }
  return &region.bytes[(lane * region.lane_stride) + offset];
}

void AddressSpace::variable(ValueId id, const Lanes& lanes) {
  const ir::Value& value = module_[id];
  for (const uint32_t lane : lanes) registers_.row(id)[lane] = 0;
  if (!value.operands.empty()) return write(id, id, value.operands[0], lanes);
  const Region region = region_of(id);
  const uint64_t size = module_.types.size_of(module_[value.type].element);
  for (const uint32_t lane : lanes) std::memset(&region.bytes[lane * region.lane_stride], 0, size);
}

void AddressSpace::element(ValueId id, const Lanes& lanes) {
  const ir::Value& value = module_[id];
  const ir::TypeId whole = module_.type_of(value.operands[0]).element;
  const ir::TypeId part = module_[value.type].element;
  const uint64_t* base = registers_.row(value.operands[0]);
  const uint64_t* index = registers_.row(value.operands[1]);
  uint64_t* result = registers_.row(id);
  if (module_[whole].kind == TypeKind::Struct) {
    const uint64_t offset = module_.types.offset_of(whole, static_cast<uint32_t>(index[0]));
    for (const uint32_t lane : lanes) result[lane] = base[lane] + offset;
    return;
  }
  const uint64_t stride = module_.types.stride_of(part);
  uint64_t length = module_[whole].count;
  // A buffer's last element needs no padding after it.
  if (length == 0) length = (region_of(id).bytes.size() + stride - module_.types.size_of(part)) / stride;
  for (const uint32_t lane : lanes) {
    if (index[lane] >= length)
      reporter_.out_of_bounds(id, lane, name_of_place(id, base[lane], whole), index[lane], length);
    result[lane] = base[lane] + (index[lane] * stride);
  }
}

void AddressSpace::load(ValueId id, const Lanes& lanes) {
  const ValueId pointer = module_[id].operands[0];
  const Region region = region_of(pointer);
  const uint64_t* offsets = registers_.row(pointer);
  size_t i = 0;
  for (const Leaf& leaf : code_.leaves(id)) {
    uint64_t* result = registers_.row(id, i++);
    for (const uint32_t lane : lanes) {
      result[lane] =
          read_bits(reach(region, id, lane, offsets[lane] + leaf.offset, leaf.bytes, AccessKind::Read), leaf.bytes);
    }
  }
}

void AddressSpace::store(ValueId id, const Lanes& lanes) {
  write(id, module_[id].operands[0], module_[id].operands[1], lanes);
}

void AddressSpace::write(ValueId id, ValueId pointer, ValueId value, const Lanes& lanes) {
  const Region region = region_of(pointer);
  const uint64_t* offsets = registers_.row(pointer);
  size_t i = 0;
  for (const Leaf& leaf : code_.leaves(value)) {
    const uint64_t* bits = registers_.row(value, i++);
    for (const uint32_t lane : lanes) {
      std::memcpy(reach(region, id, lane, offsets[lane] + leaf.offset, leaf.bytes, AccessKind::Write), &bits[lane],
                  leaf.bytes);
    }
  }
}

void AddressSpace::atomic(ValueId id, const Lanes& lanes) {
  const ir::Value& value = module_[id];
  const Scalar scalar = module_[value.type].scalar;
  const Region region = region_of(value.operands[0]);
  const AccessKind kind = value.op == Op::AtomicLoad ? AccessKind::AtomicRead : AccessKind::AtomicWrite;
  for (const uint32_t lane : lanes) {
    std::byte* place = reach(region, id, lane, registers_.row(value.operands[0])[lane], bytes_of(scalar), kind);
    const uint64_t old = registers_.row(id)[lane] = read_bits(place, bytes_of(scalar));
    if (kind == AccessKind::AtomicRead) continue;
    const uint64_t updated = after_atomic(value.op, scalar, old, registers_.row(value.operands[1])[lane],
                                          registers_.row(value.operands.back())[lane]);
    std::memcpy(place, &updated, bytes_of(scalar));
  }
}

}  // namespace spate::backends::cpu
