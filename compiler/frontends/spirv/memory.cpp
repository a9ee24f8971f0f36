#include "spate/compiler/frontends/spirv/memory.hpp"

#include <algorithm>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/ir/walk.hpp"

namespace spate::spirv_frontend {
namespace {

using ir::Op;
using ir::ValueId;

/// A buffer in a layout of its own is copied a scalar at a time.
constexpr uint64_t kLargestCopy = 16384;

ValueId descend(Writer& writer, ValueId pointer, std::span<const ValueId> path) {
  for (const ValueId index : path) pointer = writer.element(pointer, writer.reach(index));
  return pointer;
}

/// The part of a value at the end of a path.
ValueId part_at(Writer& writer, ValueId value, std::span<const ValueId> path) {
  for (; !path.empty(); path = path.subspan(1)) {
    const ir::Type& type = writer.module.type_of(value);
    const auto index = writer.module.constant_bits(path[0]);
    if (!index || (type.kind != ir::TypeKind::Struct && *index >= type.count)) {
      const ValueId whole = writer.reach(value);
      return writer.load(descend(writer, writer.variable("", writer.module[whole].type, whole), path));
    }
    value = writer.part(value, static_cast<uint32_t>(*index));
  }
  return value;
}

/// The x of `x * size / size`, which is how Slang indexes a byte-address buffer. They differ only past 4 GiB, where
/// the byte offset would wrap.
ValueId unscaled(const ir::Module& module, ValueId index, uint32_t size) {
  const ir::Value& quotient = module[index];
  if (quotient.op != Op::Divide || module.constant_bits(quotient.operands[1]) != size) return index;
  const ir::Value& product = module[quotient.operands[0]];
  return product.op == Op::Multiply && product.operands[1] == quotient.operands[1] ? product.operands[0] : index;
}

}  // namespace

bool Memory::is_in_buffer(const Place& place) const {
  const Resource resource = resource_of(binary_, place.variable);
  return resource == Resource::Buffer || resource == Resource::BufferArray;
}

Memory::Access Memory::access(const Place& place, bool writes) {
  Access access{.block = binary_.type_of(place.variable)[1], .path = place.path};
  ValueId index;
  if (resource_of(binary_, place.variable) == Resource::BufferArray) {
    if (place.path.empty()) fail("an array of buffers can only be indexed");
    index = place.path.front();
    access.block = types_.part(access.block, 0);
    access.path = access.path.subspan(1);
  }
  access.key = interface_.find_buffer(place.variable, index);
  access.buffer = interface_.buffer(access.key);
  interface_.use(access.key).written |= writes;
  return access;
}

ValueId Memory::pointer_to(Writer& writer, const Place& place) {
  if (place.local) return descend(writer, place.local, place.path);
  const uint32_t storage = binary_[place.variable][0];
  const ir::TypeId type = types_[binary_.type_of(place.variable)[1]];
  if (storage != SpvStorageClassWorkgroup) {
    fail("{:?} is in the storage class {}, which is not supported", binary_.name(place.variable), storage);
  }
  ValueId& global = workgroup_[place.variable];
  if (!global) {
    const std::string name = binary_.name(place.variable);
    if (binary_[place.variable].operands.size() > 1) fail("workgroup memory {:?} can't have an initial value", name);
    const ir::GlobalId added = writer.add_global(
        {.name = name.empty() ? "shared" : name, .space = ir::Space::Workgroup, .type = type, .span = writer.span});
    global = writer.module[added].pointer;
  }
  return descend(writer, global, place.path);
}

Address Memory::address_of(const Writer& writer, const Access& access) const {
  Address address{.buffer = access.buffer.pointer};
  Id type = access.block;
  for (const ValueId index : access.path) {
    const auto known = writer.module.constant_bits(index);
    const auto part = static_cast<uint32_t>(known.value_or(0));
    address.bytes += types_.offset(type, part);
    if (!known) {
      const uint32_t stride = types_.stride(type);
      address.terms.emplace_back(interface_.is_untyped(access.key) ? unscaled(writer.module, index, stride) : index,
                                 stride);
    }
    type = types_.part(type, part);
  }
  return address;
}

Address Memory::address_of_part(Address whole, Id type, uint32_t index) const {
  whole.bytes += types_.offset(type, index);
  return whole;
}

ValueId Memory::load(Writer& writer, const Place& place) {
  const uint64_t size = writer.module.types.size_of(types_[place.type]);
  if (is_in_buffer(place)) {
    const Access at = access(place, false);
    if (at.buffer.typed) return writer.load(descend(writer, at.buffer.pointer, at.path.subspan(1)));
    if (size > kLargestCopy) fail("this loads {} bytes at once; the limit is {}", size, kLargestCopy);
    return load_parts(writer, at.key, address_of(writer, at), place.type);
  }
  if (resource_of(binary_, place.variable) == Resource::Uniforms) {
    Id type = binary_.type_of(place.variable)[1];
    std::vector<uint32_t> path;
    for (const ValueId step : place.path) {
      const auto index = writer.module.constant_bits(step);
      if (!index || binary_[type].op == SpvOpTypeVector || *index >= types_.part_count(type)) break;
      path.push_back(static_cast<uint32_t>(*index));
      type = types_.part(type, path.back());
    }
    const ValueId whole = load_uniforms(writer, place.variable, type, path);
    return part_at(writer, whole, std::span(place.path).subspan(path.size()));
  }
  if (binary_[place.variable][0] == SpvStorageClassInput) {
    return part_at(writer, load_builtin(writer, place.variable), place.path);
  }
  const auto is_constant = [&](ValueId index) { return writer.module.constant_bits(index).has_value(); };
  const auto stored = stored_.find(place.local);
  if (stored != stored_.end() && writer.is_open(stored->second.block) && std::ranges::all_of(place.path, is_constant)) {
    return part_at(writer, stored->second.value, place.path);
  }
  return writer.load(pointer_to(writer, place));
}

void Memory::store(Writer& writer, const Place& place, ValueId value) {
  if (is_in_buffer(place)) {
    const uint64_t size = writer.module.types.size_of(types_[place.type]);
    const Access at = access(place, true);
    if (at.buffer.typed) {
      return writer.assign(descend(writer, at.buffer.pointer, at.path.subspan(1)), value);
    }
    if (size > kLargestCopy) fail("this stores {} bytes at once; the limit is {}", size, kLargestCopy);
    return store_parts(writer, at.key, address_of(writer, at), place.type, value);
  }
  writer.assign(pointer_to(writer, place), value);
  if (!place.local || !place.path.empty()) return;
  const std::string& name = writer.module[place.local].name;
  if (place.stored_once) {
    stored_[place.local] = {writer.named(name, value), writer.block};
  } else if (writer.module[value].name == name && writer.module[value].op != Op::Parameter) {
    writer.module[value].name.clear();  // Or `k = k + 1` would be printed as two statements.
  }
}

ValueId Memory::load_parts(Writer& writer, const BufferKey& key, const Address& address, Id type) {
  if (types_.is_composite(type)) {
    std::vector<ValueId> parts(types_.part_count(type));
    for (uint32_t index = 0; index < parts.size(); ++index) {
      parts[index] = load_parts(writer, key, address_of_part(address, type, index), types_.part(type, index));
    }
    return writer.construct(types_[type], std::move(parts));
  }
  const Scalar scalar = types_.stored_scalar(type);
  const ValueId value = load_scalar(writer, address, scalar);
  if (scalar == Scalar::U32 && interface_.is_untyped(key)) {
    loaded_words_.emplace_back(key, value);
  } else {
    interface_.use(key).scalars |= ir::set_of(scalar);
  }
  return types_.narrow_width(type) != 0 ? writer.convert(Scalar::U32, value) : value;
}

void Memory::store_parts(Writer& writer, const BufferKey& key, const Address& address, Id type, ValueId value) {
  if (types_.is_composite(type)) {
    for (uint32_t index = 0; index < types_.part_count(type); ++index) {
      store_parts(writer, key, address_of_part(address, type, index), types_.part(type, index),
                  writer.part(value, index));
    }
    return;
  }
  const Scalar scalar = types_.stored_scalar(type);
  if (scalar != Scalar::U32 || !interface_.is_untyped(key) || !came_from_f32(writer.module, value)) {
    interface_.use(key).scalars |= ir::set_of(scalar);
  } else if (!writer.module.constant_bits(value)) {
    interface_.use(key).scalars |= ir::kF32;
  }
  store_scalar(writer, address, writer.convert(scalar, writer.reach(value)));
}

AtomicPlace Memory::atomic_place(Writer& writer, const Place& place, Scalar needs, bool writes) {
  if (!is_in_buffer(place)) {
    if (place.local) fail("an atomic operation needs a buffer or workgroup memory");
    return {.pointer = pointer_to(writer, place)};
  }
  const Access at = access(place, writes);
  interface_.use(at.key).scalars |= ir::set_of(needs);
  return {.pointer = at.buffer.typed ? descend(writer, at.buffer.pointer, at.path.subspan(1))
                                     : element_at(writer, address_of(writer, at)),
          .ever_written = at.buffer.written};
}

void Memory::finish_survey(const ir::Module& module) {
  std::map<ValueId, std::vector<ValueId>> users;
  ir::walk(module, [&](ValueId user) {
    for (const ValueId operand : module[user].operands) users[operand].push_back(user);
  });
  for (const auto& [key, word] : loaded_words_) {
    if (!users.contains(word)) continue;
    interface_.use(key).scalars |= ir::set_of(only_becomes_f32(module, users, word) ? Scalar::F32 : Scalar::U32);
  }
}

ValueId Memory::load_uniforms(Writer& writer, Id variable, Id type, std::vector<uint32_t>& path) {
  if (binary_[type].op != SpvOpTypeStruct && binary_[type].op != SpvOpTypeArray) {
    const ValueId value = interface_.load_field(writer, variable, path);
    const uint32_t width = types_.narrow_width(type);
    return width == 0 ? value : writer.op(Op::And, {value, writer.constant(types_[type], (1U << width) - 1)});
  }
  std::vector<ValueId> parts(types_.part_count(type));
  for (uint32_t index = 0; index < parts.size(); ++index) {
    path.push_back(index);
    parts[index] = load_uniforms(writer, variable, types_.part(type, index), path);
    path.pop_back();
  }
  return writer.construct(types_[type], std::move(parts));
}

ValueId Memory::load_builtin(Writer& writer, Id variable) {
  const auto value = [&] {
    switch (binary_.decoration(variable, SpvDecorationBuiltIn).value_or(SpvBuiltInMax)) {
      case SpvBuiltInLocalInvocationId: return writer.op(Op::LocalId);
      case SpvBuiltInWorkgroupId: return writer.op(Op::GroupId);
      case SpvBuiltInGlobalInvocationId: return writer.op(Op::GlobalId);
      case SpvBuiltInNumWorkgroups: return writer.op(Op::GroupCount);
      case SpvBuiltInLocalInvocationIndex: return writer.op(Op::LocalIndex);
      case SpvBuiltInSubgroupSize: return writer.op(Op::SubgroupSize);
      case SpvBuiltInSubgroupLocalInvocationId: return writer.op(Op::SubgroupLane);
      case SpvBuiltInSubgroupId: return writer.op(Op::SubgroupId);
      case SpvBuiltInNumSubgroups: {
        const auto [x, y, z] = writer.module.workgroup_size;
        const ValueId last = writer.op(Op::Divide, {writer.u32((x * y * z) - 1), writer.op(Op::SubgroupSize)});
        return writer.op(Op::Add, {last, writer.u32(1)});
      }
      default: fail("the built-in input {:?} is not supported", binary_.name(variable));
    }
  };
  const ValueId built = value();
  const ir::Type& wanted = writer.module[types_[binary_.type_of(variable)[1]]];
  if (wanted.count != writer.module.type_of(built).count) {
    fail("the built-in input {:?} has the wrong type", binary_.name(variable));
  }
  return writer.convert(wanted.scalar, built);
}

}  // namespace spate::spirv_frontend
