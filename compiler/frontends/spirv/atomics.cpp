#include <algorithm>
#include <array>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/frontends/spirv/operations.hpp"

namespace spate::spirv_frontend {
namespace {

using ir::Op;
using ir::ValueId;

struct Update {
  SpvOp from;
  Op atomic;
  /// For one that depends on how the bits are read: the plain operation, and the scalar that it reads.
  Op plain = Op::Constant;
  Scalar scalar = Scalar::U32;
};

constexpr auto kUpdates = std::to_array<Update>({
    {SpvOpAtomicLoad, Op::AtomicLoad},
    {SpvOpAtomicStore, Op::AtomicExchange},
    {SpvOpAtomicExchange, Op::AtomicExchange},
    {SpvOpAtomicCompareExchange, Op::AtomicCompareExchange},
    {SpvOpAtomicIIncrement, Op::AtomicAdd},
    {SpvOpAtomicIDecrement, Op::AtomicAdd},
    {SpvOpAtomicIAdd, Op::AtomicAdd},
    {SpvOpAtomicISub, Op::AtomicAdd},
    {SpvOpAtomicAnd, Op::AtomicAnd},
    {SpvOpAtomicOr, Op::AtomicOr},
    {SpvOpAtomicXor, Op::AtomicXor},
    {SpvOpAtomicSMin, Op::AtomicMin, Op::Min, Scalar::I32},
    {SpvOpAtomicUMin, Op::AtomicMin, Op::Min, Scalar::U32},
    {SpvOpAtomicSMax, Op::AtomicMax, Op::Max, Scalar::I32},
    {SpvOpAtomicUMax, Op::AtomicMax, Op::Max, Scalar::U32},
    {SpvOpAtomicFAddEXT, Op::AtomicAdd, Op::Add, Scalar::F32},
    {SpvOpAtomicFMinEXT, Op::AtomicMin, Op::Min, Scalar::F32},
    {SpvOpAtomicFMaxEXT, Op::AtomicMax, Op::Max, Scalar::F32},
});

/// The operands after the pointer, in the IR's order.
std::vector<ValueId> values_of(const Site& site) {
  switch (site.instruction.op) {
    case SpvOpAtomicLoad: return {};
    case SpvOpAtomicCompareExchange: return {site.operand(5), site.operand(4)};
    case SpvOpAtomicIIncrement: return {site.writer.i32(1)};
    case SpvOpAtomicIDecrement: return {site.writer.i32(-1)};
    case SpvOpAtomicISub: return {site.op(Op::Negate, {site.operand(3)})};
    default: return {site.operand(3)};
  }
}

/// Retries a compare-exchange, for a word whose type has no such atomic operation.
ValueId update_in_loop(Writer& writer, ValueId pointer, const Update& update, ValueId value) {
  const ir::TypeId word = writer.module.type_of(pointer).element;
  const ir::TypeId number = writer.module.types.scalar(update.scalar);
  const ValueId operand = writer.bitcast(number, value);
  const ValueId seen = writer.variable("seen", word, writer.op(Op::AtomicLoad, {pointer}));
  writer.add_loop([&] {
    const ValueId expected = writer.load(seen);
    const ValueId wanted = writer.bitcast(word, writer.op(update.plain, {writer.bitcast(number, expected), operand}));
    const ValueId found = writer.op(Op::AtomicCompareExchange, {pointer, expected, wanted});
    writer.add_if(writer.op(Op::Equal, {found, expected}), [&] { writer.jump(Op::Break); });
    writer.store(seen, found);
  });
  return writer.load(seen);
}

}  // namespace

ValueId translate_atomic(const Site& site, Memory& memory, const Place& place) {
  Writer& writer = site.writer;
  const auto* found = std::ranges::find(kUpdates, site.instruction.op, &Update::from);
  const Scalar scalar = site.types.stored_scalar(place.type);
  if (found == kUpdates.end() || site.types.is_composite(place.type) || bytes_of(scalar) != 4) {
    fail("{} is not supported on {}; atomics work on 32-bit scalars", name_of(site.instruction.op),
         writer.module.types.name(site.types[place.type]));
  }
  Update update = *found;
  std::vector<ValueId> operands = values_of(site);
  // HLSL's buffers have no atomic load, so sources spell it this way.
  if (update.atomic == Op::AtomicOr && writer.module.constant_bits(operands[0]) == 0) {
    update.atomic = Op::AtomicLoad;
    operands.clear();
  }

  const ir::OpInfo& about = ir::info(update.atomic);
  const AtomicPlace at =
      memory.atomic_place(writer, place, about.accepts(scalar) ? scalar : Scalar::U32, update.atomic != Op::AtomicLoad);
  const ir::TypeId word = writer.module.type_of(at.pointer).element;
  const Scalar held = writer.module[word].scalar;
  ValueId earlier;
  if (!at.ever_written) {
    earlier = writer.load(at.pointer);
  } else if (!about.accepts(held)) {
    fail("{} is not supported on memory of f32, which only has atomic addition", name_of(site.instruction.op));
  } else if (update.plain != Op::Constant && update.scalar != held) {
    earlier = update_in_loop(writer, at.pointer, update, operands[0]);
  } else {
    for (ValueId& operand : operands) operand = writer.bitcast(word, operand);
    operands.insert(operands.begin(), at.pointer);
    earlier = writer.op(update.atomic, operands);
  }
  return writer.bitcast(site.types[place.type], earlier);
}

}  // namespace spate::spirv_frontend
