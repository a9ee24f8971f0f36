#include "spate/compiler/frontends/cuda/lower/narrow_integers.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <tuple>

#include "spate/compiler/ir/walk.hpp"

namespace spate::cuda_frontend {
namespace {

using ir::Builder;
using ir::Op;
using ir::ValueId;

bool is_whole_number(const ir::Type& type) {
  return type.kind == ir::TypeKind::Scalar && (ir::kInteger & ir::set_of(type.scalar)) != 0;
}
bool is_wide(const ir::Type& type) { return is_whole_number(type) && bytes_of(type.scalar) == 8; }

/// The most that each integer can be, of those that can't be negative.
class UpperBounds {
 public:
  using Bound = std::optional<uint64_t>;

  explicit UpperBounds(const ir::Module& module) : module_(module) {
    ir::walk(module, [&](ValueId id) {
      if (module[id].op == Op::Store) stores_[module[id].operands[0]].push_back(module[id].operands[1]);
    });
  }

  Bound of(ValueId id) {
    const ir::Type& type = module_.type_of(id);
    if (!is_whole_number(type)) return std::nullopt;
    const uint64_t most = UINT64_MAX >> (64 - (8 * bytes_of(type.scalar)) + (is_signed(type.scalar) ? 1 : 0));
    // The first guess also ends a cycle through a variable.
    const auto [known, is_new] = bounds_.try_emplace(id, is_signed(type.scalar) ? Bound{} : most);
    if (is_new) {
      if (const Bound found = find(module_[id], most); found && *found <= most) known->second = found;
    }
    return known->second;
  }

 private:
  Bound find(const ir::Value& value, uint64_t most) {
    const auto [x, y, z] = module_.workgroup_size;
    switch (value.op) {
      case Op::Constant: return value.immediate;
      case Op::LocalIndex: return (x * y * z) - 1;
      case Op::Extract: {
        const uint64_t axis = module_.constant_bits(value.operands[1]).value_or(3);
        if (module_[value.operands[0]].op != Op::LocalId || axis >= 3) return std::nullopt;
        return module_.workgroup_size.at(axis) - 1;
      }
      case Op::Convert: return of(value.operands[0]);
      case Op::Load: return only_grows(value.operands[0]) ? most : Bound{};
      default: return value.operands.size() == 2 ? of_pair(value) : Bound{};
    }
  }

  Bound of_pair(const ir::Value& value) {
    const Bound a = of(value.operands[0]);
    const Bound b = of(value.operands[1]);
    if (value.op == Op::And && (a || b)) return std::min(a.value_or(UINT64_MAX), b.value_or(UINT64_MAX));
    if (!a || !b) return std::nullopt;
    const uint64_t least = module_.constant_bits(value.operands[1]).value_or(0);
    uint64_t result = 0;
    switch (value.op) {
      case Op::Add: return __builtin_add_overflow(*a, *b, &result) ? Bound{} : result;
      case Op::Multiply: return __builtin_mul_overflow(*a, *b, &result) ? Bound{} : result;
      case Op::Divide: return *a / std::max<uint64_t>(least, 1);
      case Op::ShiftRight: return least < 32 ? *a >> least : *a;
      case Op::Remainder:
      case Op::Min: return std::min(*a, *b);
      default: return std::nullopt;
    }
  }

  bool only_grows(ValueId pointer) {
    const ir::Value& variable = module_[pointer];
    if (variable.op != Op::Variable || (!variable.operands.empty() && !of(variable.operands[0]))) return false;
    return std::ranges::all_of(stores_[pointer], [&](ValueId stored) {
      const ir::Value& sum = module_[stored];
      return sum.op == Op::Add && module_[sum.operands[0]].op == Op::Load &&
             module_[sum.operands[0]].operands[0] == pointer && of(sum.operands[1]);
    });
  }

  const ir::Module& module_;
  std::map<ValueId, std::vector<ValueId>> stores_;
  std::map<ValueId, Bound> bounds_;
};

class Narrower {
 public:
  explicit Narrower(ir::Module& module) : module_(module), bounds_(module) {}

  ValueId narrow(Builder& builder, ValueId id) {
    const ir::Value& value = module_[id];
    if (value.operands.empty()) return id;
    bounds_.of(id);  // In order, so that the search stays shallow.
    const ir::Type& result = module_[value.type];
    const ir::Type& operand = module_.type_of(value.operands.back());
    if (value.op == Op::Convert && is_whole_number(operand) && is_whole_number(result) && !is_wide(result)) {
      const bool is_plain = !is_wide(operand) && module_[value.operands[0]].op != Op::Convert;
      return is_plain ? id : builder.convert(result.scalar, low_word(builder, value.operands[0]));
    }
    if (const ValueId cheaper = as_words(builder, value)) return builder.convert(result.scalar, cheaper);
    if (!is_wide(result)) return id;
    if (const ValueId cheaper = without_division(builder, value)) return cheaper;
    add_low_word(builder, id);
    return id;
  }

 private:
  ValueId low_word(Builder& builder, ValueId id) {
    if (const auto known = low_words_.find(id); known != low_words_.end()) return known->second;
    const ir::Value& value = module_[id];
    const bool extends = value.op == Op::Convert && is_whole_number(module_.type_of(value.operands[0]));
    return extends ? low_word(builder, value.operands[0]) : builder.convert(Scalar::U32, id);
  }

  /// Beside the wide operation, so that it stays out of the same loops. `simplify` drops the one that isn't used.
  void add_low_word(Builder& builder, ValueId id) {
    const ir::Value& value = module_[id];
    const auto low = [&](size_t i) { return low_word(builder, value.operands[i]); };
    constexpr std::array kCarryUpwards{Op::Add, Op::Subtract, Op::Multiply, Op::And, Op::Or, Op::Xor};
    if (std::ranges::contains(kCarryUpwards, value.op)) {
      low_words_[id] = builder.op(value.op, {low(0), low(1)});
    } else if (value.op == Op::ShiftLeft && bounds_.of(value.operands[1]).value_or(32) < 32) {
      low_words_[id] = builder.op(value.op, {low(0), value.operands[1]});
    }
  }

  /// The uniformity analysis also needs this form, to see that `int(threadIdx.x) / 32` is the same across a warp.
  ValueId as_words(Builder& builder, const ir::Value& value) {
    constexpr std::array kDependOnSign{Op::Divide,    Op::Remainder, Op::ShiftRight,  Op::Less,
                                       Op::LessEqual, Op::Greater,   Op::GreaterEqual};
    if (!std::ranges::contains(kDependOnSign, value.op)) return {};
    const ValueId left = value.operands[0];
    const ValueId right = value.operands[1];
    const auto within = [&](ValueId id, uint64_t most) { return bounds_.of(id).value_or(UINT64_MAX) <= most; };
    if (!within(left, UINT32_MAX) || !within(right, value.op == Op::ShiftRight ? 31 : UINT32_MAX)) return {};
    const Scalar scalar = module_.type_of(left).scalar;
    // A counter's test stays as it is, which is the form that drivers unroll.
    const bool tests_counter = module_[value.type].scalar == Scalar::Bool && module_[left].op == Op::Load;
    if (scalar == Scalar::U32 || tests_counter) return {};
    return builder.op(value.op, {low_word(builder, left), low_word(builder, right)});
  }

  /// A remainder comes from its quotient, which the source often wants too.
  ValueId without_division(Builder& builder, const ir::Value& value) {
    if (value.op != Op::Divide && value.op != Op::Remainder) return {};
    const ValueId a = value.operands[0];
    const ValueId b = value.operands[1];
    const auto kept = [&](Op op, ValueId left, ValueId right) {
      const ValueId made = builder.op(op, {left, right});
      if (module_[made].op == op) add_low_word(builder, made);
      return made;
    };
    if (const uint64_t divisor = module_.constant_bits(b).value_or(0);
        std::has_single_bit(divisor) && bounds_.of(a) && bounds_.of(b)) {
      return value.op == Op::Divide ? builder.op(Op::ShiftRight, {a, builder.u32(std::countr_zero(divisor))})
                                    : kept(Op::And, a, builder.constant(value.type, divisor - 1));
    }
    if (value.op == Op::Divide) return {};
    return kept(Op::Subtract, a, kept(Op::Multiply, builder.op(Op::Divide, {a, b}), b));
  }

  ir::Module& module_;
  UpperBounds bounds_;
  std::map<ValueId, ValueId> low_words_;
};

/// Replaces each integer operation that an enclosing block has done already.
class Sharer {
 public:
  explicit Sharer(ir::Module& module) : module_(module) {}

  void share(ir::BlockId block) {
    std::vector<Known::iterator> added;
    for (const ValueId id : module_[block].values) {
      ir::Value& value = module_[id];
      for (ValueId& operand : value.operands) {
        if (const auto found = earlier_.find(operand); found != earlier_.end()) operand = found->second;
      }
      for (const ir::BlockId inner : value.blocks) {
        if (inner) share(inner);
      }
      if ((info(value.op).traits & ~ir::kBuiltin) != ir::kPure || !is_whole_number(module_[value.type])) continue;
      const auto [known, is_new] = known_.try_emplace({value.op, value.type, value.operands}, id);
      if (is_new) added.push_back(known);
      if (!is_new) earlier_[id] = known->second;
    }
    for (const Known::iterator known : added) known_.erase(known);
  }

 private:
  using Known = std::map<std::tuple<Op, ir::TypeId, std::vector<ValueId>>, ValueId>;

  ir::Module& module_;
  Known known_;
  std::map<ValueId, ValueId> earlier_;
};

/// No GPU divides 64-bit integers in hardware, and sizes that need them are rare.
ValueId divide_words_if_small(Builder& builder, ValueId id) {
  const ir::Value& value = builder.module[id];
  if (value.op != Op::Divide || !is_wide(builder.module[value.type])) return id;
  const ValueId a = value.operands[0];
  const ValueId b = value.operands[1];
  const auto low = [&](ValueId wide) { return builder.convert(Scalar::U32, wide); };
  const ValueId high = low(builder.op(Op::ShiftRight, {builder.op(Op::Or, {a, b}), builder.u32(32)}));
  const ValueId quotient = builder.variable("quotient", value.type);
  builder.branch(
      builder.op(Op::Equal, {high, builder.u32(0)}),
      [&] {
        const ValueId small = builder.op(Op::Divide, {low(a), low(b)});
        builder.store(quotient, builder.convert(builder.module[value.type].scalar, small));
      },
      [&] { builder.store(quotient, builder.op(Op::Divide, {a, b})); });
  return builder.load(quotient);
}

}  // namespace

void narrow_integers(ir::Module& module) {
  Narrower narrower(module);
  ir::rewrite(module, [&](Builder& builder, ValueId id) { return narrower.narrow(builder, id); });
  Sharer(module).share(module[module.entry].body);
  ir::rewrite(module, divide_words_if_small);
}

}  // namespace spate::cuda_frontend
