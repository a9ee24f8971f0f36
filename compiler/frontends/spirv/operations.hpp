#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>

#include "spate/compiler/frontends/spirv/memory.hpp"

namespace spate::spirv_frontend {

/// How an instruction reads an integer. In SPIR-V the instruction decides, and in the IR the type.
enum class Sign : uint8_t { OfResult, Signed, Unsigned };

/// One instruction that is being translated.
struct Site {
  const Binary& binary;
  TypeTable& types;
  Writer& writer;
  const Instruction& instruction;
  std::function<ir::ValueId(Id)> value_of;  ///< The value may be out of reach.

  const ir::Type& result_type() const { return writer.module[types[instruction.type]]; }
  const ir::Type& type_of(ir::ValueId value) const { return writer.module.type_of(value); }
  /// An operand as it is.
  ir::ValueId operand(size_t index) const { return writer.reach(value_of(instruction[index])); }
  ir::ValueId operand(size_t index, Sign sign) const;
  /// An operand as u32s, for a count or an index.
  ir::ValueId count(size_t index) const { return writer.convert(Scalar::U32, operand(index)); }
  /// A number of the type of `like`.
  ir::ValueId number(ir::ValueId like, double value) const { return writer.number(writer.module[like].type, value); }

  /// Builder::op, for a type that the operation may not take, and with the instruction's NoContraction.
  ir::ValueId op(ir::Op op, std::span<const ir::ValueId> operands) const;
  ir::ValueId op(ir::Op which, std::initializer_list<ir::ValueId> operands) const {
    return op(which, std::span(operands));
  }
  /// An operation on all the operands from `first`.
  ir::ValueId apply(ir::Op op, Sign sign, size_t first) const;
  /// Gives an integer the sign and the width of the instruction's result.
  ir::ValueId as_result(ir::ValueId value) const;
};

// Each gives no value for an instruction that isn't of its kind.
ir::ValueId translate_arithmetic(const Site& site);
ir::ValueId translate_composite(const Site& site);
ir::ValueId translate_matrix(const Site& site);
ir::ValueId translate_subgroup(const Site& site);

/// An instruction of GLSL.std.450.
ir::ValueId translate_glsl(const Site& site);
/// What its Modf or Frexp stores through the pointer.
ir::ValueId glsl_second_result(const Site& site, Scalar scalar);
void translate_printf(const Site& site);
ir::ValueId translate_atomic(const Site& site, Memory& memory, const Place& place);

}  // namespace spate::spirv_frontend
