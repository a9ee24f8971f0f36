// The part of Memory that reads and writes one object.

#include <algorithm>
#include <bit>

#include <fmt/format.h>

#include "spate/compiler/frontends/cuda/lower/memory.hpp"

namespace spate::cuda_frontend {
namespace {

using ir::Op;
using ir::Space;
using ir::ValueId;

constexpr uint64_t kWidestAccess = 16;

/// How many units one instruction moves. A type's alignment is the source's promise that its address allows that.
uint32_t run_length(Space space, Scalar unit, const Shape& shape) {
  if (space == Space::Function || shape.alignment < 4) return 1;
  return static_cast<uint32_t>(std::min(shape.alignment, kWidestAccess) / bytes_of(unit));
}

}  // namespace

/// The IR's pointer, if following the object's own type leads to the shape.
ValueId Memory::typed_place(const Target& target, const Shape& shape) {
  Offset offset = target.offset;
  ValueId place = target.root->memory;
  for (const Shape* at = target.root->shape; at != &shape;) {
    if (at->kind == Shape::Kind::Array) {
      // A pointer's step may leave an inner array, but not the whole object.
      const bool is_whole = at->size == target.root->shape->size;
      place = flow_.element(place, offset.take(flow_, at->element->size,
                                               [&](const Offset::Term& term) { return is_whole || term.array == at; }));
      at = at->element;
      continue;
    }
    const auto field = std::ranges::find_if(at->fields, [&](const Shape::Field& each) {
      return static_cast<uint64_t>(offset.constant) - each.offset < each.shape->size;
    });
    if (field == at->fields.end()) return {};
    if (at->fields.size() > 1) place = flow_.element(place, flow_.u32(field - at->fields.begin()));
    offset.constant -= static_cast<int64_t>(field->offset);
    at = field->shape;
  }
  return offset.is_zero() ? place : ValueId{};
}

/// The first access gives a flat object its unit, and one that is finer makes the unit smaller.
bool Memory::unit_fits(const Root& root, const Shape& shape) {
  const std::vector<Scalar> scalars = scalars_in(shape);
  const auto fits = [&](Scalar unit) {
    const auto is_long = [](Scalar scalar) { return bytes_of(scalar) == 8; };
    return bytes_of(unit) <= shape.alignment && (!is_long(unit) || std::ranges::all_of(scalars, is_long));
  };
  Facts& facts = survey_.learn(root.id);
  facts.flat = true;
  facts.has_narrow_access |= shape.alignment < 4;
  if (!facts.unit || !fits(*facts.unit)) {
    const bool serves = fits(scalars[0]) && bytes_of(scalars[0]) >= std::min<uint64_t>(shape.alignment, 4);
    facts.unit = serves ? scalars[0] : unit_within(shape.alignment);
  }
  return root.facts.flat && fits(root.unit);
}

ValueId Memory::unit_index(const Target& target) {
  const uint32_t bytes = bytes_of(target.root->unit);
  Offset rest = target.offset;
  const ValueId whole = rest.take(flow_, bytes);
  if (rest.is_zero()) return whole;
  const ValueId more = rest.take(flow_, 1);
  flow_.expect(flow_.op(Op::Equal, {flow_.op(Op::And, {more, flow_.u32(bytes - 1)}), flow_.u32(0)}),
               fmt::format("the address is a multiple of {}", bytes));
  // The bytes may be negative, when the units make up for them.
  const ValueId units =
      flow_.op(Op::ShiftRight, {flow_.convert(Scalar::I32, more), flow_.u32(std::countr_zero(bytes))});
  return flow_.op(Op::Add, {whole, flow_.convert(Scalar::U32, units)});
}

ValueId Memory::load_from(const Target& target, const Shape& shape) {
  const Root& root = *target.root;
  if (const ValueId place = root.facts.flat ? ValueId{} : typed_place(target, shape)) return flow_.load(place);
  // A zero would fold, and hide from this translation the code that it guards.
  if (!unit_fits(root, shape)) return flow_.load(flow_.variable("unknown", shape.type));

  const ValueId first = unit_index(target);
  const uint32_t run = run_length(root.space, root.unit, shape);
  std::vector<ValueId> units;
  for (uint32_t at = 0; at < shape.size / bytes_of(root.unit); at += run) {
    const ValueId place = flow_.element(root.memory, flow_.op(Op::Add, {first, flow_.u32(at)}));
    if (run == 1) {
      units.push_back(flow_.load(place));
      continue;
    }
    const ir::TypeId type = module_.types.array(module_.types.scalar(root.unit), run);
    const ValueId loaded = flow_.append({.op = Op::LoadRun, .type = type, .operands = {place}});
    for (uint32_t i = 0; i < run; ++i) units.push_back(flow_.extract(loaded, i));
  }
  return from_units(flow_, shape, units);
}

/// A cast can take a buffer's `const` away.
void Memory::note_write(const Root& root) {
  if (root.space == Space::Buffer) module_[module_[root.memory].global()].writable = true;
}

void Memory::store_to(const Target& target, const Shape& shape, ValueId value) {
  const Root& root = *target.root;
  if (const ValueId place = root.facts.flat ? ValueId{} : typed_place(target, shape)) return flow_.store(place, value);
  if (!unit_fits(root, shape)) return;

  note_write(root);
  const ValueId first = unit_index(target);
  const uint32_t run = run_length(root.space, root.unit, shape);
  const std::vector<ValueId> units = to_units(flow_, shape, value, root.unit);
  for (uint32_t at = 0; at < units.size(); at += run) {
    const ValueId place = flow_.element(root.memory, flow_.op(Op::Add, {first, flow_.u32(at)}));
    if (run == 1) {
      flow_.store(place, units[at]);
      continue;
    }
    const ir::TypeId type = module_.types.array(module_.types.scalar(root.unit), run);
    const ValueId whole = flow_.construct(type, {units.begin() + at, units.begin() + at + run});
    flow_.append({.op = Op::StoreRun, .type = module_.types.none(), .operands = {place, whole}});
  }
}

/// For an operation whose result isn't that of the word's own type.
ValueId Memory::update_by_exchange(ValueId place, Op op, ValueId operand) {
  const ir::TypeId word = module_.type_of(place).element;
  const ir::TypeId type = module_[operand].type;
  const ValueId seen = flow_.variable("seen", word, flow_.op(Op::AtomicLoad, {place}));
  flow_.loop([&] {
    const ValueId expected = flow_.load(seen);
    const ValueId wanted = flow_.bitcast(word, flow_.op(op, {flow_.bitcast(type, expected), operand}));
    const ValueId found = flow_.op(Op::AtomicCompareExchange, {place, expected, wanted});
    flow_.store(seen, found);
    flow_.branch(flow_.op(Op::Equal, {found, expected}), [&] { flow_.jump(Op::Break); });
  });
  return flow_.bitcast(type, flow_.load(seen));
}

ValueId Memory::atomic_at(const Target& target, Op op, const Shape& shape, std::vector<ValueId> operands) {
  const Root& root = *target.root;
  if (root.space == Space::Function) {
    flow_.refuse(
        fmt::format("an atomic operation needs a buffer or `__shared__` memory, and `{}` is local", root.name));
  }
  ValueId place = root.facts.flat ? ValueId{} : typed_place(target, shape);
  if (!place) {
    const auto serves = [&](Scalar unit) { return unit == shape.held || unit == Scalar::I32 || unit == Scalar::U32; };
    Facts& facts = survey_.learn(root.id);
    if (facts.has_narrow_access) {
      flow_.refuse(fmt::format("`{}` can't have both atomic operations and accesses to fewer than 4 bytes", root.name));
    }
    facts.flat = true;
    if (!facts.unit || !serves(*facts.unit)) facts.unit = shape.held;
    if (!root.facts.flat || !serves(root.unit)) return flow_.load(flow_.variable("unknown", shape.type));
    note_write(root);
    place = flow_.element(root.memory, unit_index(target));
  }
  const ir::TypeId word = module_.type_of(place).element;
  if (word != shape.type && (shape.held == Scalar::F32 || op == Op::AtomicMin || op == Op::AtomicMax)) {
    return update_by_exchange(place,
                              op == Op::AtomicMin   ? Op::Min
                              : op == Op::AtomicMax ? Op::Max
                                                    : Op::Add,
                              operands[0]);
  }
  for (ValueId& operand : operands) operand = flow_.bitcast(word, operand);
  operands.insert(operands.begin(), place);
  return flow_.bitcast(shape.type, flow_.op(op, operands));
}

}  // namespace spate::cuda_frontend
