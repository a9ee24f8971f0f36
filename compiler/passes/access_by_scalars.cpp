#include "spate/compiler/passes/access_by_scalars.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <set>

#include "spate/compiler/base/diagnostics.hpp"
#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/ir/walk.hpp"
#include "spate/compiler/passes/globals.hpp"
#include "spate/compiler/passes/lower_runs.hpp"
#include "spate/compiler/passes/words.hpp"

namespace spate::passes {
namespace {

using ir::Op;
using ir::TypeId;
using ir::ValueId;

uint32_t part_count(const ir::Type& type) {
  return type.kind == ir::TypeKind::Struct ? static_cast<uint32_t>(type.members.size()) : type.count;
}

uint64_t offset_of_part(ir::Types& types, TypeId whole, uint32_t index) {
  if (types[whole].kind == ir::TypeKind::Struct) return types.offset_of(whole, index);
  return index * types.stride_of(types.part(whole));
}

/// One load, store or atomic. Its place is `units_` units, plus `bytes_` bytes, plus a constant number of bytes;
/// keeping the three apart leaves the shifts constant wherever they can be.
class Access {
 public:
  Access(ir::Builder& builder, const ir::Global& global, TypeId declared, Scalar unit, ValueId pointer)
      : builder_(builder),
        module_(builder.module),
        global_(global),
        unit_(unit),
        unit_bytes_(bytes_of(unit)),
        units_(builder.u32(0)) {
    locate(pointer, declared);
  }

  ValueId load(TypeId type, uint64_t at = 0) {
    const ir::Type& shape = module_[type];
    if (shape.kind == ir::TypeKind::Scalar) return load_scalar(shape.scalar, at);
    std::vector<ValueId> parts(part_count(shape));
    for (uint32_t i = 0; i < parts.size(); ++i) {
      parts[i] = load(module_.types.part(type, i), at + offset_of_part(module_.types, type, i));
    }
    return builder_.construct(type, std::move(parts));
  }

  void store(ValueId value) {
    gather(value, 0);
    for (const auto& [at, piece] : pieces_) store_bits(at, piece);
  }

  ValueId atomic(const ir::Value& value) {
    if (unit_bytes_ != 4) {
      throw SourceError({.span = value.span,
                         .message = fmt::format("{} needs a view of `{}` that is aligned to 4 bytes, not to {}",
                                                info(value.op).name, global_.name, unit_bytes_)});
    }
    const Scalar scalar = module_[value.type].scalar;
    const ValueId place = unit_at(0);
    std::vector<ValueId> operands = value.operands;
    operands[0] = place;
    if (scalar == unit_) return builder_.op(value.op, operands);

    // A float sum, and a signed minimum or maximum, aren't those of the bits.
    const Op combine = value.op == Op::AtomicMin ? Op::Min : value.op == Op::AtomicMax ? Op::Max : Op::Add;
    if (scalar == Scalar::F32 || combine != Op::Add) {
      return update(place, scalar, [&](ValueId old) { return builder_.op(combine, {old, operands[1]}); });
    }
    for (ValueId& operand : std::span(operands).subspan(1)) operand = to_bits(builder_, operand);
    return from_bits(builder_, scalar, builder_.op(value.op, operands));
  }

 private:
  /// Bits that a store puts in one unit, and which bits those are.
  struct Piece {
    ValueId bits;
    uint32_t mask = 0;
  };

  /// Gives the type that the pointer points to.
  TypeId locate(ValueId pointer, TypeId declared) {
    const ir::Value& element = module_[pointer];
    if (element.op != Op::Element) return declared;
    const TypeId whole = locate(element.operands[0], declared);
    const TypeId part = is_wide_element(element) ? module_[whole].element : module_[element.type].element;
    const ValueId index = element.operands[1];
    const auto stride = static_cast<uint32_t>(module_.types.stride_of(part));
    if (const auto constant = module_.constant_bits(index)) {
      constant_ += offset_of_part(module_.types, whole, static_cast<uint32_t>(*constant));
    } else if (stride % unit_bytes_ == 0) {
      units_ = add(units_, builder_.op(Op::Multiply, {index, builder_.u32(stride / unit_bytes_)}));
    } else {
      const ValueId bytes = builder_.op(Op::Multiply, {index, builder_.u32(stride)});
      bytes_ = bytes_ ? add(bytes_, bytes) : bytes;
    }
    return part;
  }

  ValueId add(ValueId a, ValueId b) { return builder_.op(Op::Add, {a, b}); }
  ValueId constant(uint64_t value) { return builder_.u32(static_cast<uint32_t>(value)); }

  /// The unit that holds a byte of the value, and the bit of that unit where the byte starts.
  ValueId unit_at(uint64_t at) {
    const ValueId rest =
        bytes_ ? shift_down(builder_, add(bytes_, constant(constant_ + at)), constant(std::countr_zero(unit_bytes_)))
               : constant((constant_ + at) / unit_bytes_);
    return builder_.element(global_.pointer, add(units_, rest));
  }
  ValueId bit_at(uint64_t at) {
    const ValueId byte = bytes_ ? add(bytes_, constant(constant_ + at)) : constant(constant_ + at);
    return builder_.op(Op::Multiply, {builder_.op(Op::And, {byte, constant(unit_bytes_ - 1)}), constant(8)});
  }
  /// How far into its unit a byte is known to be. Bytes with the same `at - lead(at)` share a unit.
  uint32_t lead(uint64_t at) const { return bytes_ ? 0 : static_cast<uint32_t>((constant_ + at) % unit_bytes_); }

  ValueId load_bits(uint64_t at) {
    ValueId& unit = loaded_[at - lead(at)];
    if (!unit) unit = to_bits(builder_, builder_.load(unit_at(at)));
    return shift_down(builder_, unit, bit_at(at));
  }

  ValueId load_scalar(Scalar scalar, uint64_t at) {
    if (scalar == unit_) return builder_.load(unit_at(at));
    const TypeId type = module_.types.scalar(scalar);
    std::vector<ValueId> words(word_count(module_, type), constant(0));
    for (uint32_t byte = 0; byte < bytes_of(scalar); byte += unit_bytes_) {
      const ValueId moved = shift_up(builder_, load_bits(at + byte), builder_.u32(8 * (byte % 4)));
      words[byte / 4] = builder_.op(Op::Or, {words[byte / 4], moved});
    }
    return from_words(builder_, type, words);
  }

  void gather(ValueId value, uint64_t at) {
    const TypeId type = module_[value].type;
    const ir::Type& shape = module_[type];
    if (shape.kind != ir::TypeKind::Scalar) {
      for (uint32_t i = 0; i < part_count(shape); ++i) {
        gather(builder_.extract(value, i), at + offset_of_part(module_.types, type, i));
      }
    } else if (shape.scalar == unit_) {
      builder_.store(unit_at(at), value);
    } else {
      const std::vector<ValueId> words = to_words(builder_, value);
      for (uint32_t byte = 0; byte < bytes_of(shape.scalar); byte += unit_bytes_) {
        const ValueId bits = shift_down(builder_, words[byte / 4], builder_.u32(8 * (byte % 4)));
        add_piece(at + byte, bits, std::min(bytes_of(shape.scalar), unit_bytes_));
      }
    }
  }

  void add_piece(uint64_t at, ValueId bits, uint32_t bytes) {
    Piece& piece = pieces_[static_cast<int64_t>(at) - lead(at)];
    const ValueId moved = shift_up(builder_, bits, builder_.u32(8 * lead(at)));
    piece.bits = piece.bits ? builder_.op(Op::Or, {piece.bits, moved}) : moved;
    piece.mask |= mask_of(bytes) << (8 * lead(at));
  }

  static uint32_t mask_of(uint32_t bytes) { return UINT32_MAX >> (32 - (8 * bytes)); }

  void store_bits(int64_t start, const Piece& piece) {
    const auto at = static_cast<uint64_t>(start);
    const ValueId place = unit_at(at);
    if (piece.mask == mask_of(unit_bytes_)) {
      builder_.store(place, from_bits(builder_, unit_, piece.bits));
      return;
    }
    if (unit_ != Scalar::U32) bug("a store to `{}` fills part of a {}", global_.name, name_of(unit_));
    const ValueId bit = bit_at(at);
    builder_.op(Op::AtomicAnd, {place, builder_.op(Op::Not, {shift_up(builder_, constant(piece.mask), bit)})});
    builder_.op(Op::AtomicOr, {place, shift_up(builder_, piece.bits, bit)});
  }

  /// Replaces a word by a function of it, atomically, and gives what it held.
  ValueId update(ValueId place, Scalar scalar, const std::function<ValueId(ValueId)>& change) {
    const ValueId seen = builder_.variable("seen", module_.types.scalar(unit_), builder_.op(Op::AtomicLoad, {place}));
    builder_.loop([&] {
      const ValueId expected = builder_.load(seen);
      const ValueId wanted = to_bits(builder_, change(from_bits(builder_, scalar, expected)));
      const ValueId found = builder_.op(Op::AtomicCompareExchange, {place, expected, wanted});
      builder_.store(seen, found);
      builder_.branch(builder_.op(Op::Equal, {found, expected}), [&] { builder_.jump(Op::Break); });
    });
    return from_bits(builder_, scalar, builder_.load(seen));
  }

  ir::Builder& builder_;
  ir::Module& module_;
  const ir::Global& global_;
  Scalar unit_;
  uint32_t unit_bytes_;
  ValueId units_;
  ValueId bytes_;
  uint64_t constant_ = 0;
  std::map<uint64_t, ValueId> loaded_;
  std::map<int64_t, Piece> pieces_;
};

}  // namespace

std::optional<Scalar> only_scalar(const ir::Module& module, TypeId type) {
  const Scalar first = module.types.first_scalar(type);
  for (uint32_t i = 0; i < kScalarCount; ++i) {
    const auto other = static_cast<Scalar>(i);
    if (other != first && module.types.holds_scalar(type, other)) return std::nullopt;
  }
  return first;
}

void access_by_scalars(ir::Module& module, ir::GlobalId id, Scalar unit) {
  const ir::Global& global = module[id];
  const TypeId declared = global.type;
  const uint64_t bytes = global.space == ir::Space::Buffer ? 0 : module.types.size_of(declared);
  const auto length = static_cast<uint32_t>((bytes + bytes_of(unit) - 1) / bytes_of(unit));
  const TypeId reshaped = module.types.array(module.types.scalar(unit), length);
  if (reshaped == declared) return;
  retype(module, id, reshaped);

  // An access finds its place from the old pointers, so those go last.
  std::set<ValueId> old_pointers;
  ir::rewrite(module, [&](ir::Builder& builder, ValueId instruction) {
    const ir::Value& value = module[instruction];
    if (value.operands.empty() || ir::root_of(module, value.operands[0]) != global.pointer) return instruction;
    if (value.op == Op::Element) return *old_pointers.insert(instruction).first;
    Access access(builder, global, declared, unit, value.operands[0]);
    if (value.op == Op::Load) return access.load(value.type);
    if (value.op != Op::Store) return access.atomic(value);
    access.store(value.operands[1]);
    return ValueId{};
  });
  ir::rewrite(module, [&](ir::Builder&, ValueId value) { return old_pointers.contains(value) ? ValueId{} : value; });
}

}  // namespace spate::passes
