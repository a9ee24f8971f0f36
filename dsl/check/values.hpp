#pragma once

#include <span>
#include <string_view>

#include "spate/compiler/ir/signature.hpp"
#include "spate/dsl/check/context.hpp"

// How items become typed values. In messages, `what` names the thing being checked: "an index", "`self.x[i]`".
namespace spate::dsl {

/// Of a scalar or a vector that isn't abstract; otherwise it has no components.
ir::Shape shape_of(Context& context, const Item& item);

/// The type that it has, or takes when alone. An error if it isn't a value.
ir::TypeId type_alone(Context& context, const Operand& operand);
/// As a value of that type. An abstract number takes the type, and fills a vector; nothing else converts.
Item expect(Context& context, const Operand& operand, ir::TypeId type, std::string_view what,
            std::vector<Note> notes = {});
/// As a value of the type that it has when alone.
Item concrete(Context& context, const Operand& operand);
/// As an operand of an instruction.
ir::ValueId materialize(Context& context, const Operand& operand);
/// A constant where the instruction is one.
Item item_of(Context& context, ir::ValueId value);

/// The type that scalars and vectors meet in: that of the concrete ones, and the width of the widest.
ir::Shape common_shape(Context& context, const Span& span, std::span<const Operand> operands, std::string_view what);
/// Gives it that scalar type if it adapts, and broadcasts it if it is a scalar.
Operand conform(Context& context, const Operand& operand, ir::Shape shape);
/// What a constructor does: to another scalar type, at the same width.
Item convert(Context& context, const Operand& operand, Scalar to);
/// A u32 from any 32-bit integer scalar, as indices and bounds are.
Item expect_unsigned(Context& context, const Operand& operand, std::string_view what);

/// An operation on typed operands, folded if they are constants.
Item apply(Context& context, const Span& span, ir::Op op, std::span<const Operand> operands, ir::Shape result);

ir::TypeId expect_type(Context& context, const Operand& operand);
std::string_view expect_text(Context& context, const Operand& operand, std::string_view what);
/// A constant integer from `least` to `most`.
uint32_t expect_count(Context& context, const Operand& operand, std::string_view what, uint32_t least, uint32_t most);

}  // namespace spate::dsl
