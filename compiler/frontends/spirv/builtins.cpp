#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/frontends/spirv/memory.hpp"

namespace spate::spirv_frontend {
namespace {

using ir::Op;
using ir::ValueId;

/// A ballot of the lanes from `first` up to `end`.
ValueId lanes_between(Writer& writer, ValueId first, ValueId end) {
  return writer.build(writer.module.types.vector(Scalar::U32, 4), [&](uint32_t word) {
    const auto below = [&](ValueId lane) {
      const ValueId start = writer.u32(32 * word);
      const ValueId count = writer.op(Op::Subtract, {writer.op(Op::Max, {lane, start}), start});
      return writer.op(Op::ExtractBits, {writer.u32(UINT32_MAX), writer.u32(0), count});
    };
    return writer.op(Op::Xor, {below(first), below(end)});
  });
}

ValueId builtin_value(Writer& writer, uint32_t builtin) {
  const auto lane = [&](uint32_t ahead) {
    return writer.op(Op::Add, {writer.op(Op::SubgroupLane), writer.u32(ahead)});
  };
  const auto lanes_from = [&](ValueId first) { return lanes_between(writer, first, writer.op(Op::SubgroupSize)); };
  switch (builtin) {
    case SpvBuiltInLocalInvocationId: return writer.op(Op::LocalId);
    case SpvBuiltInWorkgroupId: return writer.op(Op::GroupId);
    case SpvBuiltInGlobalInvocationId: return writer.op(Op::GlobalId);
    case SpvBuiltInNumWorkgroups: return writer.op(Op::GroupCount);
    case SpvBuiltInLocalInvocationIndex: return writer.op(Op::LocalIndex);
    case SpvBuiltInSubgroupSize: return writer.op(Op::SubgroupSize);
    case SpvBuiltInSubgroupLocalInvocationId: return lane(0);
    case SpvBuiltInSubgroupId: return writer.op(Op::SubgroupId);
    case SpvBuiltInNumSubgroups: {
      const auto [x, y, z] = writer.module.workgroup_size;
      const ValueId last = writer.op(Op::Divide, {writer.u32((x * y * z) - 1), writer.op(Op::SubgroupSize)});
      return writer.op(Op::Add, {last, writer.u32(1)});
    }
    case SpvBuiltInSubgroupEqMask: {
      const ValueId own = lane(0);
      return lanes_between(writer, own, lane(1));
    }
    case SpvBuiltInSubgroupGeMask: return lanes_from(lane(0));
    case SpvBuiltInSubgroupGtMask: return lanes_from(lane(1));
    case SpvBuiltInSubgroupLeMask: return lanes_between(writer, writer.u32(0), lane(1));
    case SpvBuiltInSubgroupLtMask: return lanes_between(writer, writer.u32(0), lane(0));
    default: return {};
  }
}

}  // namespace

ValueId load_builtin(const Binary& binary, TypeTable& types, Writer& writer, Id variable) {
  const ValueId value =
      builtin_value(writer, binary.decoration(variable, SpvDecorationBuiltIn).value_or(SpvBuiltInMax));
  if (!value) fail("the built-in input {:?} is not supported", binary.name(variable));
  const ir::Type& wanted = writer.module[types[binary.type_of(variable)[1]]];
  if (wanted.count != writer.module.type_of(value).count) {
    fail("the built-in input {:?} has the wrong type", binary.name(variable));
  }
  return writer.convert(wanted.scalar, value);
}

}  // namespace spate::spirv_frontend
