#include "spate/compiler/frontends/spirv/operations.hpp"

namespace spate::spirv_frontend {
namespace {

using ir::ValueId;

ValueId insert(Writer& writer, ValueId whole, ValueId value, std::span<const uint32_t> path) {
  if (path.empty()) return value;
  return writer.build(writer.module[whole].type, [&](uint32_t index) {
    const ValueId part = writer.part(whole, index);
    return index == path[0] ? insert(writer, part, value, path.subspan(1)) : part;
  });
}

/// The same parts, in a type that differs only in its names.
ValueId retype(Writer& writer, ValueId value, ir::TypeId type) {
  if (writer.module[value].type == type) return value;
  return writer.build(type, [&](uint32_t index) {
    return retype(writer, writer.part(value, index), writer.module.types.part(type, index));
  });
}

ValueId select(Writer& writer, ValueId condition, ValueId if_true, ValueId if_false) {
  if (writer.module.type_of(if_true).is_scalar_or_vector()) {
    const ValueId first = writer.reach(if_true);
    return writer.select(condition, first, writer.reach(if_false));
  }
  return writer.build(writer.module[if_true].type, [&](uint32_t index) {
    const ValueId first = writer.part(if_true, index);
    return select(writer, condition, first, writer.part(if_false, index));
  });
}

ValueId construct(const Site& site) {
  std::vector<ValueId> parts;
  for (const Id id : site.instruction.operands) {
    const ValueId value = site.value_of(id);
    const bool spreads = site.result_type().kind == ir::TypeKind::Vector && site.type_of(value).count > 1;
    for (uint32_t index = 0; index < (spreads ? site.type_of(value).count : 1); ++index) {
      parts.push_back(spreads ? site.writer.part(value, index) : value);
    }
  }
  return site.writer.build(site.types[site.instruction.type], [&](uint32_t index) { return parts[index]; });
}

ValueId shuffle(const Site& site) {
  const ValueId first = site.value_of(site.instruction[0]);
  const ValueId second = site.value_of(site.instruction[1]);
  const uint32_t count = site.type_of(first).count;
  return site.writer.build(site.types[site.instruction.type], [&](uint32_t index) {
    const uint32_t from = site.instruction[2 + index];
    if (from == UINT32_MAX) return site.writer.part(first, 0);  // Undefined, so any will do.
    return from < count ? site.writer.part(first, from) : site.writer.part(second, from - count);
  });
}

}  // namespace

ValueId translate_composite(const Site& site) {
  Writer& writer = site.writer;
  const Instruction& instruction = site.instruction;
  const auto value = [&](size_t index) { return site.value_of(instruction[index]); };
  switch (instruction.op) {
    case SpvOpCompositeConstructReplicateEXT:
    case SpvOpConstantCompositeReplicateEXT:
    case SpvOpSpecConstantCompositeReplicateEXT: {
      const ValueId part = site.operand(0);
      return writer.build(site.types[instruction.type], [&](uint32_t) { return part; });
    }
    case SpvOpExpectKHR:
    case SpvOpCopyObject:
    case SpvOpCopyLogical: return retype(writer, value(0), site.types[instruction.type]);
    case SpvOpCompositeConstruct:
    case SpvOpConstantComposite:
    case SpvOpSpecConstantComposite: return construct(site);
    case SpvOpUndef:
    case SpvOpConstantNull: return writer.zero(site.types[instruction.type]);
    case SpvOpVectorShuffle: return shuffle(site);
    case SpvOpCompositeExtract: {
      ValueId part = value(0);
      for (const uint32_t index : instruction.from(1)) part = writer.part(part, index);
      return part;
    }
    case SpvOpCompositeInsert: {
      const ValueId whole = value(1);
      return insert(writer, whole, value(0), instruction.from(2));
    }
    case SpvOpVectorExtractDynamic: {
      const ValueId whole = site.operand(0);
      const ValueId index = site.count(1);
      const auto known = writer.module.constant_bits(index);
      return writer.extract(whole, known >= site.type_of(whole).count ? writer.u32(0) : index);
    }
    case SpvOpVectorInsertDynamic: {
      const ValueId at = site.count(2);
      return writer.build(site.types[instruction.type], [&](uint32_t index) {
        const ValueId chosen = writer.op(ir::Op::Equal, {at, writer.u32(index)});
        const ValueId kept = writer.part(value(0), index);
        return select(writer, chosen, value(1), kept);
      });
    }
    case SpvOpSelect: {
      const ValueId condition = site.operand(0);
      const ValueId if_true = value(1);
      return select(writer, condition, if_true, value(2));
    }
    default: return {};
  }
}

}  // namespace spate::spirv_frontend
