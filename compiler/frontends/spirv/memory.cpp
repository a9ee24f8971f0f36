#include "spate/compiler/frontends/spirv/memory.hpp"

#include <algorithm>

#include "spate/compiler/base/fail.hpp"

namespace spate::spirv_frontend {
namespace {

using ir::Op;
using ir::ValueId;

/// A buffer in a layout of its own is copied a scalar at a time.
constexpr uint64_t kLargestCopy = 16384;
constexpr uint32_t kMostBranchingBuffers = 32;

ValueId descend(Writer& writer, ValueId pointer, std::span<const ValueId> path) {
  for (const ValueId index : path) pointer = writer.element(pointer, writer.reach(index));
  return pointer;
}

/// An array is copied into a variable to be indexed, and the checker's reports name that.
std::string name_of_copy(const ir::Module& module, ValueId value) {
  return module[value].name.empty() ? "temporary" : module[value].name;
}

/// The part of a value at the end of a path.
ValueId part_at(Writer& writer, ValueId value, std::span<const ValueId> path) {
  for (; !path.empty(); path = path.subspan(1)) {
    const ir::Type& type = writer.module.type_of(value);
    const auto index = writer.module.constant_bits(path[0]);
    if (!index || (type.kind != ir::TypeKind::Struct && *index >= type.count)) {
      const ValueId whole = writer.reach(value);
      return writer.load(
          descend(writer, writer.variable(name_of_copy(writer.module, whole), writer.module[whole].type, whole), path));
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
  if (place.address) return true;
  const Resource resource = resource_of(binary_, place.variable);
  return resource == Resource::Buffer || resource == Resource::BufferArray;
}

Memory::Access Memory::access(Writer& writer, const Place& place, bool writes) {
  Access access{.block = place.address ? place.pointee : binary_.type_of(place.variable)[1], .path = place.path};
  if (place.address) {
    Pointers::Target target = pointers_.take_apart(writer, place.address);
    if (!target.field) fail("this follows a pointer that is a constant");
    access.key = interface_.pointed_to_by(target.field);
    access.start = std::move(target.address);
  } else if (resource_of(binary_, place.variable) == Resource::BufferArray) {
    if (place.path.empty()) fail("an array of buffers can only be indexed");
    access.key = interface_.find_buffer(place.variable, place.path.front());
    access.block = types_.part(access.block, 0);
    access.path = access.path.subspan(1);
  } else {
    access.key = interface_.find_buffer(place.variable, {});
  }
  access.buffer = interface_.buffer(access.key);
  access.start.buffer = access.buffer.pointer;
  interface_.use(access.key).written |= writes;
  return access;
}

ValueId Memory::in_each_buffer(Writer& writer, const Place& place, Id type,
                               const std::function<ValueId(const Place&)>& use) {
  if (place.address || place.path.empty() || resource_of(binary_, place.variable) != Resource::BufferArray ||
      interface_.picked_by(place.variable, place.path[0])) {
    return use(place);
  }
  const Id array = binary_.type_of(place.variable)[1];
  if (binary_[array].op != SpvOpTypeArray || types_.part_count(array) > kMostBranchingBuffers) return use(place);
  const uint32_t count = types_.part_count(array);
  const ValueId index = writer.reach(place.path[0]);
  writer.append({.op = Op::Assert,
                 .type = writer.module.types.none(),
                 .operands = {writer.op(Op::Less, {index, writer.u32(count)})},
                 .name = fmt::format("the index into {} is under {}", binary_.name(place.variable), count)});
  const ValueId result = type != 0 ? writer.declare("", types_[type]) : ValueId{};
  Place chosen = place;
  for (uint32_t slot = 0; slot < count; ++slot) {
    chosen.path[0] = writer.u32(slot);
    writer.add_if(writer.op(Op::Equal, {index, chosen.path[0]}), [&] {
      const ValueId value = use(chosen);
      if (result) writer.store(result, value);
    });
  }
  return result ? writer.load(result) : ValueId{};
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
    const ir::GlobalId added = writer.add_global(
        {.name = name.empty() ? "shared" : name, .space = ir::Space::Workgroup, .type = type, .span = writer.span});
    global = writer.module[added].pointer;
  }
  return descend(writer, global, place.path);
}

void Memory::clear_workgroup_memory(Writer& writer, const std::set<Id>& variables) {
  const auto [x, y, z] = writer.module.workgroup_size;
  const ValueId invocations = writer.u32(x * y * z);
  bool any = false;
  for (const Id variable : variables) {
    if (binary_[variable][0] != SpvStorageClassWorkgroup || binary_[variable].operands.size() < 2) continue;
    if (binary_[binary_[variable][1]].op != SpvOpConstantNull) {
      fail("workgroup memory {:?} can only start as zeros", binary_.name(variable));
    }
    any = true;
    const ValueId whole = pointer_to(writer, {.variable = variable});
    const ir::Type& type = writer.module[writer.module.type_of(whole).element];
    const bool is_array = type.kind == ir::TypeKind::Array;
    const ValueId counter = writer.variable("cleared", writer.module[invocations].type, writer.op(Op::LocalIndex));
    writer.add_loop([&] {
      const ValueId index = writer.load(counter);
      const ValueId done = writer.op(Op::GreaterEqual, {index, writer.u32(is_array ? type.count : 1)});
      writer.add_if(done, [&] { writer.jump(Op::Break); });
      const ValueId part = is_array ? writer.element(whole, index) : whole;
      writer.store(part, writer.zero(writer.module.type_of(part).element));
      writer.store(counter, writer.op(Op::Add, {index, invocations}));
    });
  }
  if (any) writer.op(Op::Barrier);
}

Memory::Spot Memory::follow(const ir::Module& module, Spot spot, std::span<const ValueId> path) const {
  for (const ValueId index : path) {
    const auto known = module.constant_bits(index);
    if (!known) {
      const uint32_t stride = types_.stride(spot.laid);
      spot.address.terms.emplace_back(spot.laid.packed ? unscaled(module, index, stride) : index, stride);
    }
    spot = part_of(std::move(spot), static_cast<uint32_t>(known.value_or(0)));
  }
  return spot;
}

Memory::Spot Memory::spot_of(const Writer& writer, const Access& access) const {
  return follow(writer.module, {access.start, {.type = access.block, .packed = interface_.is_untyped(access.key)}},
                access.path);
}

Memory::Spot Memory::part_of(Spot whole, uint32_t index) const {
  whole.address.bytes += types_.offset(whole.laid, index);
  whole.laid = types_.part(whole.laid, index);
  return whole;
}

ValueId Memory::device_address(Writer& writer, const Place& place) const {
  if (place.path.empty()) return place.address;
  return advance(writer, place.address, follow(writer.module, {.laid = {place.pointee}}, place.path).address);
}

ValueId Memory::length(Writer& writer, const Place& place, uint32_t member) {
  const Access at = access(writer, place, false);
  interface_.use(at.key).measured = true;
  // While the survey is taken, anything that doesn't fold will do.
  const ValueId bytes =
      writer.load(at.buffer.bytes ? at.buffer.bytes : writer.element(at.buffer.pointer, writer.u32(0)));
  const Spot array = part_of({.laid = {at.block}}, member);
  const ValueId start = writer.u32(static_cast<uint32_t>(array.address.bytes));
  const ValueId end = array.address.bytes == 0 ? bytes : writer.op(Op::Max, {bytes, start});
  return writer.op(Op::Divide, {writer.op(Op::Subtract, {end, start}), writer.u32(types_.stride(array.laid))});
}

ValueId Memory::load(Writer& writer, const Place& place) {
  const uint64_t size = writer.module.types.size_of(types_[place.type]);
  if (is_in_buffer(place)) {
    const Access at = access(writer, place, false);
    if (at.buffer.typed) return writer.load(descend(writer, at.buffer.pointer, at.path.subspan(1)));
    if (size > kLargestCopy) fail("this loads {} bytes at once; the limit is {}", size, kLargestCopy);
    return load_parts(writer, at.key, spot_of(writer, at));
  }
  if (resource_of(binary_, place.variable) == Resource::Uniforms) return load_uniform(writer, place);
  if (binary_[place.variable][0] == SpvStorageClassInput) {
    return part_at(writer, load_builtin(binary_, types_, writer, place.variable), place.path);
  }
  return place.local ? load_local(writer, place) : writer.load(pointer_to(writer, place));
}

void Memory::store(Writer& writer, const Place& place, ValueId value) {
  if (place.local) return store_local(writer, place, value);
  if (!is_in_buffer(place)) return writer.assign(pointer_to(writer, place), value);
  const uint64_t size = writer.module.types.size_of(types_[place.type]);
  const Access at = access(writer, place, true);
  if (at.buffer.typed) return writer.assign(descend(writer, at.buffer.pointer, at.path.subspan(1)), value);
  if (size > kLargestCopy) fail("this stores {} bytes at once; the limit is {}", size, kLargestCopy);
  store_parts(writer, at.key, spot_of(writer, at), value);
}

Memory::Members& Memory::recent_members(const Writer& writer, ValueId variable) {
  Members& members = members_[variable];
  if (members.block != writer.block || members.block_count != writer.module.blocks.size()) {
    members = {.block = writer.block, .block_count = writer.module.blocks.size()};
  }
  return members;
}

/// A value comes straight from its store where it can, so that a field which picks a buffer is still seen to be one.
ValueId Memory::load_local(Writer& writer, const Place& place) {
  const auto is_constant = [&](ValueId index) { return writer.module.constant_bits(index).has_value(); };
  const auto stored = stored_.find(place.local);
  if (stored != stored_.end() && writer.is_open(stored->second.block) && std::ranges::all_of(place.path, is_constant)) {
    return part_at(writer, stored->second.value, place.path);
  }
  const std::map<uint64_t, ValueId>& members = recent_members(writer, place.local).values;
  if (std::ranges::any_of(members, [&](const auto& member) { return interface_.holds_field(member.second); })) {
    const auto member_at = [&](uint32_t index) {
      return members.contains(index) ? members.at(index) : writer.load(writer.element(place.local, writer.u32(index)));
    };
    if (place.path.empty()) return writer.build(types_[place.type], member_at);
    const auto index = static_cast<uint32_t>(*writer.module.constant_bits(place.path[0]));
    return part_at(writer, member_at(index), std::span(place.path).subspan(1));
  }
  const ValueId value = writer.load(pointer_to(writer, place));
  return place.path.empty() ? pointers_.from_variable(writer, place.local, value) : value;
}

void Memory::store_local(Writer& writer, const Place& place, ValueId value) {
  const bool is_pointer = place.path.empty() && types_.is_device_address(place.type);
  writer.assign(pointer_to(writer, place), is_pointer ? pointers_.to_variable(writer, place.local, value) : value);
  std::map<uint64_t, ValueId>& members = recent_members(writer, place.local).values;
  const bool is_struct = writer.module[writer.module.type_of(place.local).element].kind == ir::TypeKind::Struct;
  if (!place.path.empty()) {
    if (!is_struct) return;
    const uint64_t index = *writer.module.constant_bits(place.path[0]);
    members.erase(index);
    if (place.path.size() == 1) members[index] = value;
    return;
  }
  members.clear();
  if (is_struct && writer.module[value].op == Op::Construct) {
    for (const ValueId member : writer.module[value].operands) members.emplace(members.size(), member);
  }
  std::string& name = writer.module[place.local].name;
  if (name.empty() && writer.module.type_of(value).kind == ir::TypeKind::Array)
    name = name_of_copy(writer.module, value);
  if (place.stored_once) {
    stored_[place.local] = {writer.named(name, value), writer.block};
  } else if (writer.module[value].name == name && writer.module[value].op != Op::Parameter) {
    writer.module[value].name.clear();  // Or `k = k + 1` would be printed as two statements.
  }
}

ValueId Memory::load_parts(Writer& writer, const BufferKey& key, const Spot& spot) {
  const Id type = spot.laid.type;
  if (types_.is_composite(type)) {
    return writer.build(types_[type], [&](uint32_t index) { return load_parts(writer, key, part_of(spot, index)); });
  }
  const Scalar scalar = types_.stored_scalar(type);
  const ValueId value = load_scalar(writer, spot.address, scalar);
  if (scalar == Scalar::U32 && interface_.is_untyped(key)) {
    loaded_words_.emplace_back(key, value);
  } else {
    interface_.use(key).scalars |= ir::set_of(scalar);
  }
  return types_.narrow_width(type) != 0 ? writer.convert(Scalar::U32, value) : value;
}

void Memory::store_parts(Writer& writer, const BufferKey& key, const Spot& spot, ValueId value) {
  const Id type = spot.laid.type;
  if (types_.is_composite(type)) {
    for (uint32_t index = 0; index < types_.part_count(type); ++index) {
      store_parts(writer, key, part_of(spot, index), writer.part(value, index));
    }
    return;
  }
  const Scalar scalar = types_.stored_scalar(type);
  if (scalar != Scalar::U32 || !interface_.is_untyped(key) || !came_from_f32(writer.module, value)) {
    interface_.use(key).scalars |= ir::set_of(scalar);
  } else if (!writer.module.constant_bits(value)) {
    interface_.use(key).scalars |= ir::kF32;
  }
  store_scalar(writer, spot.address, writer.convert(scalar, writer.reach(value)));
}

AtomicPlace Memory::atomic_place(Writer& writer, const Place& place, Scalar needs, bool writes) {
  if (!is_in_buffer(place)) {
    if (place.local) fail("an atomic operation needs a buffer or workgroup memory");
    return {.pointer = pointer_to(writer, place)};
  }
  const Access at = access(writer, place, writes);
  interface_.use(at.key).in_words |= needs != types_.stored_scalar(place.type);
  interface_.use(at.key).scalars |= ir::set_of(needs);
  return {.pointer = at.buffer.typed ? descend(writer, at.buffer.pointer, at.path.subspan(1))
                                     : element_at(writer, spot_of(writer, at).address),
          .ever_written = at.buffer.written};
}

void Memory::finish_survey(const ir::Module& module) {
  const Users users = users_of(module);
  for (const auto& [key, word] : loaded_words_) {
    if (!users.contains(word)) continue;
    interface_.use(key).scalars |= ir::set_of(only_becomes_f32(module, users, word) ? Scalar::F32 : Scalar::U32);
  }
}

ValueId Memory::load_uniform(Writer& writer, const Place& place) {
  Id type = binary_.type_of(place.variable)[1];
  std::vector<uint32_t> path;
  std::span<const ValueId> rest = place.path;
  for (; !rest.empty(); rest = rest.subspan(1)) {
    if (const ValueId table = interface_.table_at(place.variable, path))
      return writer.load(descend(writer, table, rest));
    const auto index = writer.module.constant_bits(rest[0]);
    if (!index || binary_[type].op == SpvOpTypeVector || *index >= types_.part_count(type)) break;
    path.push_back(static_cast<uint32_t>(*index));
    type = types_.part(type, path.back());
  }
  return part_at(writer, load_uniforms(writer, place.variable, type, path), rest);
}

ValueId Memory::load_uniforms(Writer& writer, Id variable, Id type, std::vector<uint32_t>& path) {
  if (const ValueId table = interface_.table_at(variable, path)) {
    return writer.build(types_[type],
                        [&](uint32_t index) { return writer.load(writer.element(table, writer.u32(index))); });
  }
  if (!has_uniform_parts(binary_[type])) {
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

}  // namespace spate::spirv_frontend
