#include <algorithm>
#include <array>
#include <limits>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/frontends/spirv/operations.hpp"

namespace spate::spirv_frontend {
namespace {

using ir::Op;
using ir::ValueId;

struct Reduction {
  SpvOp from;
  Op combine;
  Sign sign = Sign::OfResult;
};

constexpr auto kReductions = std::to_array<Reduction>({
    {SpvOpGroupNonUniformIAdd, Op::Add},
    {SpvOpGroupNonUniformFAdd, Op::Add},
    {SpvOpGroupNonUniformIMul, Op::Multiply},
    {SpvOpGroupNonUniformFMul, Op::Multiply},
    {SpvOpGroupNonUniformSMin, Op::Min, Sign::Signed},
    {SpvOpGroupNonUniformUMin, Op::Min, Sign::Unsigned},
    {SpvOpGroupNonUniformFMin, Op::Min},
    {SpvOpGroupNonUniformSMax, Op::Max, Sign::Signed},
    {SpvOpGroupNonUniformUMax, Op::Max, Sign::Unsigned},
    {SpvOpGroupNonUniformFMax, Op::Max},
    {SpvOpGroupNonUniformBitwiseAnd, Op::And},
    {SpvOpGroupNonUniformBitwiseOr, Op::Or},
    {SpvOpGroupNonUniformBitwiseXor, Op::Xor},
    {SpvOpGroupNonUniformLogicalAnd, Op::And},
    {SpvOpGroupNonUniformLogicalOr, Op::Or},
    {SpvOpGroupNonUniformLogicalXor, Op::Xor},
});

/// Operand 0 of nearly every instruction is its scope, which Vulkan fixes as the subgroup.
class Subgroup {
 public:
  explicit Subgroup(const Site& site) : site_(site), writer_(site.writer) {}

  ValueId translate() {
    const auto* reduction = std::ranges::find(kReductions, site_.instruction.op, &Reduction::from);
    if (reduction != kReductions.end()) return reduce(*reduction);
    switch (site_.instruction.op) {
      case SpvOpGroupNonUniformElect: return op(Op::Equal, {lane(), op(Op::SubgroupFirst, {lane()})});
      case SpvOpGroupNonUniformAll: return vote(Op::SubgroupMin, site_.operand(1));
      case SpvOpGroupNonUniformAny: return vote(Op::SubgroupMax, site_.operand(1));
      case SpvOpGroupNonUniformAllEqual: {
        const ValueId value = site_.operand(1);
        return vote(Op::SubgroupMin, all_equal(value, move(Op::SubgroupFirst, value)));
      }
      case SpvOpGroupNonUniformBroadcastFirst: return move(Op::SubgroupFirst, site_.operand(1));
      case SpvOpGroupNonUniformBroadcast:
      case SpvOpGroupNonUniformShuffle: return shuffle(Op::SubgroupShuffle, site_.count(2));
      case SpvOpGroupNonUniformShuffleXor: return shuffle(Op::SubgroupShuffleXor, site_.count(2));
      case SpvOpGroupNonUniformShuffleUp: return shuffle_nearby(Op::Subtract);
      case SpvOpGroupNonUniformShuffleDown: return shuffle_nearby(Op::Add);
      case SpvOpGroupNonUniformQuadBroadcast:
        return shuffle(Op::SubgroupShuffle, op(Op::Or, {op(Op::And, {lane(), writer_.u32(~3U)}), site_.count(2)}));
      case SpvOpGroupNonUniformQuadSwap:
        return shuffle(Op::SubgroupShuffleXor, op(Op::Add, {site_.count(2), writer_.u32(1)}));
      case SpvOpGroupNonUniformBallot: return op(Op::SubgroupBallot, {site_.operand(1)});
      case SpvOpGroupNonUniformInverseBallot: return has_bit(site_.operand(1), lane());
      case SpvOpGroupNonUniformBallotBitExtract: {
        const ValueId mask = site_.operand(1);
        return has_bit(mask, site_.count(2));
      }
      case SpvOpGroupNonUniformBallotBitCount: return count_bits();
      case SpvOpGroupNonUniformBallotFindLSB: return lowest_bit(site_.operand(1));
      case SpvOpGroupNonUniformBallotFindMSB: return highest_bit();
      case SpvOpGroupNonUniformRotateKHR: return rotate();
      case SpvOpGroupNonUniformPartitionNV: return match();
      default: return {};
    }
  }

 private:
  ValueId op(Op which, std::initializer_list<ValueId> operands) const { return site_.op(which, operands); }
  ValueId lane() const { return writer_.op(Op::SubgroupLane); }

  ValueId vote(Op extreme, ValueId condition) const {
    return writer_.convert(Scalar::Bool, op(extreme, {writer_.convert(Scalar::U32, condition)}));
  }

  /// Carries a value of any type between lanes.
  ValueId move(Op which, ValueId value, ValueId index = {}) const {
    ir::Types& types = writer_.module.types;
    const ir::TypeId type = writer_.module[value].type;
    const Scalar scalar = types[type].scalar;
    if (ir::info(which).accepts(scalar)) return index ? op(which, {value, index}) : op(which, {value});
    if (scalar == Scalar::Bool) return writer_.convert(scalar, move(which, writer_.convert(Scalar::U32, value), index));
    std::vector<ValueId> parts(types[type].count);
    for (uint32_t at = 0; at < parts.size(); ++at) {
      const ValueId words = writer_.bitcast(types.vector(Scalar::U32, 2), writer_.extract(value, at));
      const ValueId moved = move(which, words, index);
      parts[at] = writer_.bitcast(types.scalar(scalar), moved);
    }
    return writer_.construct(type, std::move(parts));
  }

  ValueId shuffle(Op which, ValueId index) const { return move(which, site_.operand(1), index); }

  /// A lane that would read past either end of the subgroup reads its own value.
  ValueId shuffle_nearby(Op direction) const {
    const ValueId own = lane();
    const ValueId other = op(direction, {own, site_.count(2)});
    const ValueId exists = op(Op::Less, {other, writer_.op(Op::SubgroupSize)});
    return shuffle(Op::SubgroupShuffle, writer_.select(exists, other, own));
  }

  ValueId rotate() const {
    const ValueId own = lane();
    const ValueId size = site_.instruction.operands.size() > 3 ? site_.count(3) : writer_.op(Op::SubgroupSize);
    const ValueId low = op(Op::Subtract, {size, writer_.u32(1)});
    const ValueId within = op(Op::And, {op(Op::Add, {own, site_.count(2)}), low});
    return shuffle(Op::SubgroupShuffle, op(Op::Or, {op(Op::And, {own, op(Op::Not, {low})}), within}));
  }

  ValueId all_equal(ValueId a, ValueId b) const {
    const ValueId same = op(Op::Equal, {a, b});
    return site_.type_of(same).count > 1 ? op(Op::All, {same}) : same;
  }

  /// A ballot of the lanes whose value is this lane's.
  ValueId match() const {
    const ValueId value = site_.operand(0);
    if (!site_.type_of(value).is_scalar_or_vector()) fail("WaveMatch takes a scalar or a vector");
    const ir::TypeId mask = writer_.module.types.vector(Scalar::U32, 4);
    const ValueId found = writer_.variable("matches", mask, writer_.zero(mask));
    for_each_active_lane([&](ValueId other) {
      const ValueId is_own = op(Op::Equal, {other, lane()});
      const ValueId same = op(Op::Or, {is_own, all_equal(value, move(Op::SubgroupShuffle, value, other))});
      const ValueId ballot = op(Op::SubgroupBallot, {same});
      writer_.store(found, writer_.select(is_own, ballot, writer_.load(found)));
    });
    return writer_.load(found);
  }

  ValueId has_bit(ValueId mask, ValueId bit) const {
    const ValueId word =
        writer_.extract(mask, op(Op::And, {op(Op::ShiftRight, {bit, writer_.u32(5)}), writer_.u32(3)}));
    return writer_.convert(Scalar::Bool, op(Op::And, {op(Op::ShiftRight, {word, bit}), writer_.u32(1)}));
  }

  /// A word of a ballot, without the bits of lanes from `end` on.
  ValueId word_below(ValueId mask, uint32_t word, ValueId end) const {
    const ValueId start = writer_.u32(32 * word);
    const ValueId count = op(Op::Subtract, {op(Op::Max, {end, start}), start});
    return op(Op::ExtractBits, {writer_.extract(mask, word), writer_.u32(0), count});
  }

  ValueId count_bits() const {
    const uint32_t operation = site_.instruction[1];
    const ValueId mask = site_.operand(2);
    ValueId end = operation == SpvGroupOperationReduce ? writer_.op(Op::SubgroupSize) : lane();
    if (operation == SpvGroupOperationInclusiveScan) end = op(Op::Add, {end, writer_.u32(1)});
    ValueId sum = writer_.u32(0);
    for (uint32_t word = 0; word < 4; ++word)
      sum = op(Op::Add, {sum, op(Op::CountOnes, {word_below(mask, word, end)})});
    return sum;
  }

  ValueId lowest_bit(ValueId mask) const {
    ValueId found = writer_.u32(UINT32_MAX);
    for (uint32_t word = 4; word-- > 0;) {
      const ValueId bits = writer_.extract(mask, word);
      const ValueId at = op(Op::Add, {op(Op::TrailingZeros, {bits}), writer_.u32(32 * word)});
      found = writer_.select(writer_.convert(Scalar::Bool, bits), at, found);
    }
    return found;
  }

  ValueId highest_bit() const {
    const ValueId mask = site_.operand(1);
    const ValueId size = writer_.op(Op::SubgroupSize);
    ValueId found = writer_.u32(UINT32_MAX);
    for (uint32_t word = 0; word < 4; ++word) {
      const ValueId bits = word_below(mask, word, size);
      const ValueId at = op(Op::Subtract, {writer_.u32((32 * word) + 31), op(Op::LeadingZeros, {bits})});
      found = writer_.select(writer_.convert(Scalar::Bool, bits), at, found);
    }
    return found;
  }

  ValueId identity(Op combine, ValueId like) const {
    constexpr double kInfinity = std::numeric_limits<double>::infinity();
    const ir::TypeId type = writer_.module[like].type;
    const Scalar scalar = writer_.module[type].scalar;
    if (combine == Op::And) return writer_.constant(type, UINT64_MAX);
    if (combine != Op::Min && combine != Op::Max) return writer_.number(type, combine == Op::Multiply ? 1 : 0);
    if (is_float(scalar)) return writer_.number(type, combine == Op::Min ? kInfinity : -kInfinity);
    const uint64_t largest = UINT64_MAX >> (64 - (8 * bytes_of(scalar)) + (is_signed(scalar) ? 1 : 0));
    return writer_.constant(type, combine == Op::Min ? largest : ~largest);
  }

  ValueId reduce(const Reduction& reduction) const {
    const uint32_t operation = site_.instruction[1];
    const ValueId value = site_.operand(2, reduction.sign);
    const Op combine = reduction.combine;
    if (ir::info(Op::SubgroupAdd).accepts(site_.type_of(value).scalar)) {
      constexpr std::array kSums{Op::SubgroupAdd, Op::SubgroupInclusiveAdd, Op::SubgroupExclusiveAdd};
      if (combine == Op::Add && operation < kSums.size()) return op(kSums.at(operation), {value});
      if (operation == SpvGroupOperationReduce && combine == Op::Min) return op(Op::SubgroupMin, {value});
      if (operation == SpvGroupOperationReduce && combine == Op::Max) return op(Op::SubgroupMax, {value});
    }
    return reduce_in_loop(combine, operation, value);
  }

  void for_each_active_lane(const std::function<void(ValueId)>& visit) const {
    const ValueId active = op(Op::SubgroupBallot, {writer_.boolean(true)});
    const ValueId counter = writer_.variable("lane", writer_.module.types.scalar(Scalar::U32), writer_.u32(0));
    writer_.add_loop(
        [&] {
          const ValueId other = writer_.load(counter);
          writer_.add_if(op(Op::GreaterEqual, {other, writer_.op(Op::SubgroupSize)}), [&] { writer_.jump(Op::Break); });
          writer_.add_if(has_bit(active, other), [&] { visit(other); });
        },
        [&] { writer_.store(counter, op(Op::Add, {writer_.load(counter), writer_.u32(1)})); });
  }

  /// Whether another lane's value goes into this lane's result.
  ValueId counts(uint32_t operation, ValueId other) const {
    if (operation >= SpvGroupOperationPartitionedReduceNV) {
      const ValueId shares = has_bit(site_.operand(3), other);
      return op(Op::And, {shares, counts(operation - SpvGroupOperationPartitionedReduceNV, other)});
    }
    if (operation == SpvGroupOperationReduce) return writer_.boolean(true);
    if (operation == SpvGroupOperationClusteredReduce) {
      const ValueId apart = op(Op::Xor, {other, lane()});
      return op(Op::Less, {apart, site_.count(3)});
    }
    return op(operation == SpvGroupOperationInclusiveScan ? Op::LessEqual : Op::Less, {other, lane()});
  }

  /// For what the IR has no instruction: every lane reads each active lane in turn, and keeps those that count for it.
  ValueId reduce_in_loop(Op combine, uint32_t operation, ValueId value) const {
    const ValueId total = writer_.variable("total", writer_.module[value].type, identity(combine, value));
    for_each_active_lane([&](ValueId other) {
      const ValueId before = writer_.load(total);
      const ValueId after = op(combine, {before, move(Op::SubgroupShuffle, value, other)});
      writer_.store(total, writer_.select(counts(operation, other), after, before));
    });
    return writer_.load(total);
  }

  const Site& site_;
  Writer& writer_;
};

}  // namespace

ValueId translate_subgroup(const Site& site) {
  const ValueId value = Subgroup(site).translate();
  return value ? site.as_result(value) : value;
}

}  // namespace spate::spirv_frontend
