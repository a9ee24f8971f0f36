#include "spate/compiler/frontends/spirv/words.hpp"

#include <algorithm>

#include "spate/compiler/ir/walk.hpp"

namespace spate::spirv_frontend {
namespace {

using ir::Op;
using ir::ValueId;

Scalar element_scalar(const Writer& writer, const Address& address) {
  const ir::Module& module = writer.module;
  return module[module[module.type_of(address.buffer).element].element].scalar;
}

/// The address in units of `unit` bytes, rounded down.
ValueId index_of(Writer& writer, const Address& address, uint32_t unit) {
  const auto divides = [&](const auto& term) { return term.second % unit == 0; };
  const uint32_t scale = std::ranges::all_of(address.terms, divides) ? unit : 1;
  ValueId sum = writer.u32(0);
  for (const auto& [index, stride] : address.terms) {
    sum = writer.op(Op::Add, {sum, writer.op(Op::Multiply, {writer.reach(index), writer.u32(stride / scale)})});
  }
  sum = writer.op(Op::Add, {sum, writer.u32(static_cast<uint32_t>(address.bytes / scale))});
  return writer.op(Op::Divide, {sum, writer.u32(unit / scale)});
}

/// Where in its word a narrow scalar starts, in bits.
ValueId shift_of(Writer& writer, const Address& address) {
  return writer.op(Op::Multiply, {writer.op(Op::And, {index_of(writer, address, 1), writer.u32(3)}), writer.u32(8)});
}

Address next_word(Address address) {
  address.bytes += 4;
  return address;
}

Scalar unsigned_of(uint32_t bytes) { return bytes == 1 ? Scalar::U8 : Scalar::U16; }

/// Whether the instruction ignores some of a word's bits.
bool takes_part(const ir::Module& module, const Users& users, ValueId user, ValueId word) {
  const ir::Value& value = module[user];
  switch (value.op) {
    case Op::ShiftLeft:
    case Op::ShiftRight:
    case Op::ExtractBits: return value.operands[0] == word;
    case Op::And: return module.constant_bits(value.operands[value.operands[0] == word ? 1 : 0]).has_value();
    case Op::Convert: return is_integer(module.type_of(user).scalar) && bytes_of(module.type_of(user).scalar) < 4;
    case Op::UnpackHalf2:
      return users.contains(user) && users.at(user).size() == 1 && module[users.at(user)[0]].op == Op::Extract;
    default: return false;
  }
}

}  // namespace

ValueId element_at(Writer& writer, const Address& address) {
  return writer.element(address.buffer, index_of(writer, address, bytes_of(element_scalar(writer, address))));
}

ValueId load_scalar(Writer& writer, const Address& address, Scalar scalar) {
  ir::Types& types = writer.module.types;
  const uint32_t size = bytes_of(scalar);
  const uint32_t unit = bytes_of(element_scalar(writer, address));
  ValueId bits = writer.load(element_at(writer, address));
  if (size > unit) {
    bits = writer.construct(types.vector(Scalar::U32, 2), {bits, writer.load(element_at(writer, next_word(address)))});
  } else if (size < unit) {
    bits = writer.convert(unsigned_of(size), writer.op(Op::ShiftRight, {bits, shift_of(writer, address)}));
  }
  return writer.bitcast(types.scalar(scalar), bits);
}

void store_scalar(Writer& writer, const Address& address, ValueId value) {
  ir::Types& types = writer.module.types;
  const uint32_t size = bytes_of(writer.module.type_of(value).scalar);
  const Scalar element = element_scalar(writer, address);
  const ValueId place = element_at(writer, address);
  if (size == bytes_of(element)) {
    writer.store(place, writer.bitcast(types.scalar(element), value));
  } else if (size > bytes_of(element)) {
    const ValueId halves = writer.bitcast(types.vector(Scalar::U32, 2), value);
    writer.store(place, writer.extract(halves, 0));
    const ValueId upper = element_at(writer, next_word(address));
    writer.store(upper, writer.extract(halves, 1));
  } else {
    const ValueId shift = shift_of(writer, address);
    const ValueId mask = writer.op(Op::ShiftLeft, {writer.u32((1U << (8 * size)) - 1), shift});
    const ValueId bits = writer.convert(Scalar::U32, writer.bitcast(types.scalar(unsigned_of(size)), value));
    writer.op(Op::AtomicAnd, {place, writer.op(Op::Not, {mask})});
    writer.op(Op::AtomicOr, {place, writer.op(Op::ShiftLeft, {bits, shift})});
  }
}

void load_parts_of_words_atomically(ir::Module& module) {
  const auto is_in_buffer = [&](const ir::Value& value, Op op) {
    return value.op == op && module.type_of(value.operands[0]).space == ir::Space::Buffer;
  };
  bool stores_parts = false;
  ir::walk(module, [&](ValueId id) { stores_parts = stores_parts || is_in_buffer(module[id], Op::AtomicAnd); });
  if (!stores_parts) return;
  const Users users = users_of(module);
  for (const auto& [word, uses] : users) {
    ir::Value& value = module[word];
    if (!is_in_buffer(value, Op::Load) || value.type != module.types.scalar(Scalar::U32)) continue;
    if (std::ranges::all_of(uses, [&](ValueId user) { return takes_part(module, users, user, word); })) {
      value.op = Op::AtomicLoad;
    }
  }
}

Users users_of(const ir::Module& module) {
  Users users;
  ir::walk(module, [&](ValueId user) {
    for (const ValueId operand : module[user].operands) users[operand].push_back(user);
  });
  return users;
}

bool only_becomes_f32(const ir::Module& module, const Users& users, ValueId word) {
  const auto found = users.find(word);
  return found == users.end() || std::ranges::all_of(found->second, [&](ValueId user) {
           if (module[user].op == Op::Construct) return only_becomes_f32(module, users, user);
           return module[user].op == Op::Bitcast && module.type_of(user).scalar == Scalar::F32;
         });
}

bool came_from_f32(const ir::Module& module, ValueId word) {
  const ir::Value& value = module[word];
  if (value.op == Op::Extract) return came_from_f32(module, value.operands[0]);
  if (value.op == Op::Bitcast) return module.type_of(value.operands[0]).scalar == Scalar::F32;
  return module.constant_bits(word) == 0;
}

}  // namespace spate::spirv_frontend
