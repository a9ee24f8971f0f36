#include "spate/runtime/backends/cpu/arithmetic.hpp"

#include <algorithm>
#include <bit>
#include <functional>
#include <span>

#include "spate/compiler/ir/evaluate.hpp"

namespace spate::backends::cpu {
namespace {

using ir::Op;

template <typename Number, typename Function>
bool each_lane(const ir::Value& value, ir::ValueId id, uint32_t count, const Lanes& lanes, Registers& registers,
               Function function) {
  const auto number = [](uint64_t bits) { return std::bit_cast<Number>(static_cast<uint32_t>(bits)); };
  for (uint32_t i = 0; i < count; ++i) {
    const uint64_t* a = registers.row(value.operands[0], i);
    const uint64_t* b = registers.row(value.operands[1], i);
    uint64_t* result = registers.row(id, i);
    for (const uint32_t lane : lanes)
      result[lane] = std::bit_cast<uint32_t>(Number(function(number(a[lane]), number(b[lane]))));
  }
  return true;
}

/// The few operations that most of a kernel's time goes to, and that have no edge cases.
bool run_common(const ir::Value& value, ir::ValueId id, const ir::Type& type, const Lanes& lanes,
                Registers& registers) {
  const auto floats = [&](auto function) {
    return each_lane<float>(value, id, type.count, lanes, registers, function);
  };
  const auto words = [&](auto function) {
    return each_lane<uint32_t>(value, id, type.count, lanes, registers, function);
  };
  const auto either = [&](auto function) { return type.scalar == Scalar::F32 ? floats(function) : words(function); };
  if (type.scalar != Scalar::F32 && type.scalar != Scalar::U32) return false;
  switch (value.op) {
    case Op::Add: return either(std::plus());
    case Op::Subtract: return either(std::minus());
    case Op::Multiply: return either(std::multiplies());
    case Op::And: return words(std::bit_and());
    case Op::Less: return type.scalar == Scalar::U32 && words(std::less());
    case Op::GreaterEqual: return type.scalar == Scalar::U32 && words(std::greater_equal());
    default: return false;
  }
}

Op step_of(Op collective) {
  if (collective == Op::SubgroupMin) return Op::Min;
  return collective == Op::SubgroupMax ? Op::Max : Op::Add;
}

/// One component, for the active invocations of one subgroup.
void run_subgroup(const ir::Value& value, Scalar scalar, std::span<const uint32_t> members, uint32_t size,
                  const uint64_t* x, const uint64_t* second, uint64_t* result) {
  if (value.op == Op::SubgroupShuffle || value.op == Op::SubgroupShuffleXor) {
    for (const uint32_t lane : members) {
      const uint64_t wanted = value.op == Op::SubgroupShuffle ? second[lane] : lane ^ second[lane];
      const auto from = static_cast<uint32_t>((lane - (lane % size)) + (wanted % size));
      // What an inactive lane gives is undefined, and kernels often fetch it only to drop it.
      result[lane] = std::ranges::binary_search(members, from) ? x[from] : 0;
    }
    return;
  }
  uint64_t total = 0;
  for (const uint32_t lane : members) {
    if (value.op == Op::SubgroupExclusiveAdd) result[lane] = total;
    if (lane == members.front()) {
      total = x[lane];
    } else if (value.op != Op::SubgroupFirst) {
      total = combine(step_of(value.op), scalar, total, x[lane]);
    }
    if (value.op == Op::SubgroupInclusiveAdd) result[lane] = total;
  }
  if (value.op == Op::SubgroupExclusiveAdd || value.op == Op::SubgroupInclusiveAdd) return;
  for (const uint32_t lane : members) result[lane] = total;
}

void run_ballot(std::span<const uint32_t> members, uint32_t size, uint32_t word, const uint64_t* votes,
                uint64_t* result) {
  uint64_t bits = 0;
  for (const uint32_t lane : members) {
    if (lane % size / 32 == word) bits |= votes[lane] << (lane % size % 32);
  }
  for (const uint32_t lane : members) result[lane] = bits;
}

}  // namespace

uint64_t combine(Op op, Scalar scalar, uint64_t a, uint64_t b) {
  const std::array operands{ir::Literal{.scalar = scalar, .bits = {a}}, ir::Literal{.scalar = scalar, .bits = {b}}};
  return ir::evaluate(op, operands, scalar, 1).bits[0];
}

void run_arithmetic(const ir::Module& module, ir::ValueId id, const Lanes& lanes, Registers& registers) {
  const ir::Value& value = module[id];
  if (run_common(value, id, module.type_of(value.operands[0]), lanes, registers)) return;

  const ir::Type& type = module[value.type];
  std::array<ir::Literal, 3> storage;
  const std::span operands = std::span(storage).first(value.operands.size());
  for (size_t n = 0; n < operands.size(); ++n) {
    operands[n] = {.scalar = module.type_of(value.operands[n]).scalar,
                   .count = module.type_of(value.operands[n]).count};
  }
  for (const uint32_t lane : lanes) {
    for (size_t n = 0; n < operands.size(); ++n) {
      for (uint32_t i = 0; i < operands[n].count; ++i) operands[n].bits[i] = registers.row(value.operands[n], i)[lane];
    }
    const ir::Literal result = ir::evaluate(value.op, operands, type.scalar, type.count);
    for (uint32_t i = 0; i < type.count; ++i) registers.row(id, i)[lane] = result.bits[i];
  }
}

void run_collective(const ir::Module& module, ir::ValueId id, const Lanes& lanes, uint32_t subgroup_size,
                    Registers& registers) {
  const ir::Value& value = module[id];
  const ir::Type& type = module[value.type];
  for (auto first = lanes.begin(); first != lanes.end();) {
    const auto end = std::lower_bound(first, lanes.end(), ((*first / subgroup_size) + 1) * subgroup_size);
    const std::span members(first, end);
    for (uint32_t i = 0; i < type.count; ++i) {
      if (value.op == Op::SubgroupBallot) {
        run_ballot(members, subgroup_size, i, registers.row(value.operands[0]), registers.row(id, i));
      } else {
        run_subgroup(value, type.scalar, members, subgroup_size, registers.row(value.operands[0], i),
                     registers.row(value.operands.back()), registers.row(id, i));
      }
    }
    first = end;
  }
}

}  // namespace spate::backends::cpu
