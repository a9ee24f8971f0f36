#include "one_operation.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <gtest/gtest.h>

#include "spate/compiler/ir/print.hpp"
#include "spate/compiler/ir/signature.hpp"
#include "spate/compiler/ir/validate.hpp"
#include "spate/tests/support/numbers.hpp"
#include "spate/tests/support/snapshot.hpp"

namespace spate::test {
namespace {

using namespace ir;

constexpr uint64_t kRubbish = 0x5EED;

bool is_undefined(Target target, const Value& value, Scalar from, Scalar to, uint64_t a, uint64_t b) {
  const double x = number_from(from, a);
  const double y = number_from(from, b);
  const bool shader = target != Target::Cuda;
  switch (value.op) {
    case Op::Divide:
    case Op::Remainder:
      if (is_float(from)) return shader && value.op == Op::Remainder;
      if (shader && value.op == Op::Remainder && (x < 0 || y < 0)) return true;
      if (target == Target::Wgsl && bytes_of(from) == 4) return false;
      return b == 0 || (y == -1 && a == from_number(from, -0x1p64));
    case Op::ShiftLeft:
    case Op::ShiftRight: return b >= uint64_t{bytes_of(from)} * 8;
    case Op::Convert: {
      if (!is_float(from) || !is_integer(to)) return false;
      if (!shader && bytes_of(to) >= 4) return std::isnan(x) && bytes_of(to) == 8;
      const double limit = std::exp2((bytes_of(to) * 8) - (is_signed(to) ? 1 : 0));
      return !(x < limit && x >= (is_signed(to) ? -limit : 0));
    }
    case Op::Min:
    case Op::Max: return target == Target::Wgsl && (std::isnan(x) || std::isnan(y));
    case Op::Pow: return shader && !(x > 0);
    case Op::Tanh: return shader && std::fabs(x) > 10;
    case Op::Sin:
    case Op::Cos: return shader && std::fabs(x) > 3.2;
    default: return false;
  }
}

uint64_t truncated_half(uint64_t single) {
  const double x = number_from(Scalar::F32, single);
  const uint64_t nearest = bits_from(Scalar::F16, x);
  return std::fabs(number_from(Scalar::F16, nearest)) > std::fabs(x) ? nearest - 1 : nearest;
}

class Invocation {
 public:
  Invocation(const Module& module, std::optional<Target> target)
      : module_(module), target_(target), values_(module.values.size()) {}

  Literal run(const std::vector<Literal>& operands) {
    for (const auto& [key, id] : module_.constants) values_[id.index] = *literal_of(module_, id);
    for (const Global& global : module_.globals) {
      const bool given = global.role == Role::Declared && global.space == Space::Uniform;
      values_[global.pointer.index] = given ? operands.at(global.parameters[0]) : Literal{};
      // A pass may have changed how the same bits are held.
      if (given) values_[global.pointer.index].scalar = module_[global.type].scalar;
    }
    run_block(module_[module_.entry].body);
    return values_[module_[GlobalId{static_cast<uint32_t>(operands.size())}].pointer.index];
  }

 private:
  /// Gives the jump that ended it, if any.
  std::optional<Op> run_block(BlockId block) {
    for (const ValueId id : module_[block].values) {
      const Value& value = module_[id];
      std::optional<Op> jump;
      if (value.op == Op::If) {
        jump = run_block(value.blocks.at(operand(value, 0).bits[0] != 0 ? 0 : 1));
      } else if (value.op == Op::Loop) {
        while ((jump = run_block(value.blocks[0])).value_or(Op::Continue) == Op::Continue) run_block(value.blocks[1]);
        if (jump == Op::Break) jump.reset();
      } else if (info(value.op).is(kJump)) {
        if (!value.operands.empty()) returned_ = operand(value, 0);
        jump = value.op;
      } else {
        values_[id.index] = step(value);
      }
      if (jump) return jump;
    }
    return std::nullopt;
  }

  Literal& operand(const Value& value, size_t i) { return values_[value.operands[i].index]; }
  /// A pointer's slot holds what it points to; every element of a buffer is the same one.
  Literal& place(const Value& value) {
    const Value& pointer = module_[value.operands[0]];
    return pointer.op == Op::Element ? place(pointer) : operand(value, 0);
  }

  Literal step(const Value& value) {
    const Type& type = module_[value.type];
    Literal result{.scalar = type.scalar, .count = type.count};
    switch (value.op) {
      case Op::Element: return {};
      case Op::Variable: return operand(value, 0);
      case Op::Load:
      case Op::AtomicLoad: return place(value);
      case Op::Store: return place(value) = operand(value, 1);
      case Op::AtomicCompareExchange:
        return std::exchange(place(value),
                             place(value).bits == operand(value, 1).bits ? operand(value, 2) : place(value));
      case Op::Extract: result.bits[0] = operand(value, 0).bits.at(operand(value, 1).bits[0]); return result;
      case Op::Construct:
        for (uint32_t i = 0; i < type.count; ++i) result.bits.at(i) = operand(value, i % value.operands.size()).bits[0];
        return result;
      case Op::Call: {
        const Function& callee = module_[value.callee()];
        for (size_t i = 0; i < value.operands.size(); ++i) values_[callee.parameters[i].index] = operand(value, i);
        run_block(callee.body);
        return returned_;
      }
      default: return compute(value, type);
    }
  }

  Literal compute(const Value& value, const Type& type) {
    std::array<Literal, 3> x;
    for (size_t i = 0; i < value.operands.size(); ++i) x[i] = operand(value, i);
    Literal result = evaluate(value.op, std::span(x).first(value.operands.size()), type.scalar, type.count);
    for (uint32_t i = 0; target_ && i < type.count; ++i) {
      uint64_t& bits = result.bits[i];
      if (target_ != Target::Cuda) bits = as_shader_may(value, x, i, bits);
      if (is_undefined(*target_, value, x[0].scalar, type.scalar, x[0].bits[i], x[1].bits[i])) bits = kRubbish;
    }
    return result;
  }

  uint64_t as_shader_may(const Value& value, const std::array<Literal, 3>& x, uint32_t i, uint64_t bits) const {
    const Scalar scalar = module_[value.type].scalar;
    if (!is_float(x[0].scalar)) return bits;
    const auto number = [&](size_t n) { return number_from(x[n].scalar, x[n].bits[i]); };
    const bool exact = module_.float_mode == FloatMode::Exact;
    switch (value.op) {
      case Op::Divide:
      case Op::Sqrt: {
        const double size = std::fabs(number_from(scalar, bits));
        return exact && size > 1e-4 && size < 1e30 ? bits + ((bits & 1) != 0 ? 2 : -2) : bits;
      }
      case Op::Fma:
        return exact ? bits_from(scalar, number_from(scalar, bits_from(scalar, number(0) * number(1))) + number(2))
                     : bits;
      case Op::Min:
      case Op::Max: return exact && number(0) == number(1) ? x[0].bits[i] : bits;
      case Op::Convert: return scalar == Scalar::F16 && target_ == Target::Wgsl ? truncated_half(x[0].bits[i]) : bits;
      case Op::PackHalf2: return truncated_half(x[0].bits[0]) | (truncated_half(x[0].bits[1]) << 16);
      default: return bits;
    }
  }

  const Module& module_;
  std::optional<Target> target_;
  std::vector<Literal> values_;
  Literal returned_;
};

bool is_close(Scalar scalar, uint64_t actual, uint64_t expected, double ulps) {
  if (ulps == 0 || !is_float(scalar)) return same_bits(scalar, actual, expected);
  if (scalar != Scalar::F16 && is_subnormal(scalar, expected) && number_from(scalar, actual) == 0) return true;
  return ulps_from(scalar, actual, number_from(scalar, expected)) <= ulps;
}

}  // namespace

Module kernel_of(const std::vector<ValueType>& operands, const Formula& formula, FloatMode mode) {
  Module module;
  module.float_mode = mode;
  Builder builder(module);
  module.entry = builder.add_function("main", {}, module.types.none());
  builder.block = module[module.entry].body;
  std::vector<ValueId> values;
  const auto stored = [](Scalar scalar) { return scalar == Scalar::Bool ? Scalar::U32 : scalar; };
  for (const ValueType& type : operands) {
    const GlobalId uniform = builder.add_global({.name = std::string(1, "abc"[values.size()]),
                                                 .space = Space::Uniform,
                                                 .type = module.types.vector(stored(type.scalar), type.count)});
    values.push_back(builder.convert(type.scalar, builder.load(module[uniform].pointer)));
  }
  const ValueId computed = formula(builder, values);
  const ValueId result = builder.convert(stored(module.type_of(computed).scalar), computed);
  const GlobalId out =
      builder.add_global({.name = "out", .type = module.types.array(module[result].type, 0), .writable = true});
  builder.store(builder.element(module[out].pointer, builder.u32(0)), result);
  return module;
}

std::vector<ValueType> Operation::operand_types() const {
  if (info(op).signature.empty()) return {type};
  std::vector<ValueType> types;
  for (const char letter : info(op).operands()) {
    const Shape shape = shape_of_letter(letter, {type.scalar, type.count});
    types.push_back({shape.scalar, shape.count});
  }
  return types;
}

Module Operation::kernel(FloatMode mode) const {
  const auto formula = [&](Builder& builder, const std::vector<ValueId>& x) {
    if (op == Op::Bitcast) return builder.bitcast(builder.module.types.vector(result.scalar, result.count), x[0]);
    return op == Op::Convert ? builder.convert(result.scalar, x[0]) : builder.op(op, x);
  };
  return kernel_of(operand_types(), formula, mode);
}

std::string Operation::name() const {
  return std::string(info(op).name) + " of " + std::to_string(type.count) + " " + std::string(name_of(type.scalar)) +
         " to " + std::string(name_of(result.scalar));
}

std::vector<Operation> operations_on(ValueType type) {
  std::vector<Operation> operations;
  for (const OpInfo& about : all_ops()) {
    if (about.signature.empty() || !can_evaluate(about.op) || !about.accepts(type.scalar)) continue;
    if (about.is(kVec3Only) && type.count != 3) continue;
    // Those with fixed types count as operations on a u32.
    if (!about.signature.contains('T') && (type.scalar != Scalar::U32 || type.count != 1)) continue;
    const Shape result = shape_of_letter(about.result(), {type.scalar, type.count});
    operations.push_back({.op = about.op, .type = type, .result = {result.scalar, result.count}});
  }
  return operations;
}

Literal run_kernel(const Module& module, const std::vector<Literal>& operands, std::optional<Target> target) {
  return Invocation(module, target).run(operands);
}

void expect_evaluates(const Module& lowered, const Operation& operation, const Comparison& comparison) {
  ASSERT_EQ(find_fault(lowered), std::nullopt) << operation.name() << "\n" << print(lowered);
  std::vector<Literal> operands;
  std::vector<Scalar> scalars;
  for (const ValueType& type : operation.operand_types()) {
    operands.push_back({.scalar = type.scalar, .count = type.count});
    scalars.push_back(type.scalar);
  }
  const std::vector<Operands> rows = sample_operands(scalars, comparison.random_rows);
  const auto [scalar, count] = operation.result;
  Invocation invocation(lowered, comparison.target);
  for (size_t first = 0; first < rows.size(); first += operands[0].count) {
    for (size_t n = 0; n < operands.size(); ++n) {
      for (uint32_t i = 0; i < operands[n].count; ++i) operands[n].bits[i] = rows[(first + i) % rows.size()][n];
    }
    const Literal expected = evaluate(operation.op, operands, scalar, count);
    const Literal actual = invocation.run(operands);
    for (uint32_t i = 0; i < count; ++i) {
      if (is_close(scalar, actual.bits[i], expected.bits[i], comparison.ulps)) continue;
      std::string given;
      for (const Literal& x : operands) given += " " + describe(x.scalar, x.bits[i % x.count]);
      FAIL() << operation.name() << " on" << given << " gives " << describe(scalar, actual.bits[i]) << ", not "
             << describe(scalar, expected.bits[i]);
    }
  }
}

void expect_pass_snapshot(const std::string& name, Module module, const std::function<void(Module&)>& pass) {
  ASSERT_EQ(find_fault(module), std::nullopt);
  const std::string before = print(module);
  pass(module);
  EXPECT_EQ(find_fault(module), std::nullopt);
  expect_snapshot("passes/" + name + ".txt", "// before\n" + before + "\n// after\n" + print(module));
}

}  // namespace spate::test
