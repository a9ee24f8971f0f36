#pragma once

#include <span>
#include <vector>

#include "spate/dsl/check/context.hpp"

// Types, and values made from parts.
namespace spate::dsl {

/// A field of `struct { a: f32 }`, or of `Pair{ a: 1.0 }`.
struct NamedOperand {
  syntax::Word name;
  Operand operand;
};

ir::TypeId array_type(Context& context, const Operand& element, const Operand& length, uint64_t most_bytes);
ir::TypeId struct_type(Context& context, const syntax::Word& name, std::span<const NamedOperand> members);

Item zero_of(Context& context, ir::TypeId type);
/// From one part of the right type for each component, element or member.
Item assemble(Context& context, const Span& span, ir::TypeId type, std::span<const Operand> parts);

/// `type(arguments)`.
Item construct(Context& context, const Span& span, ir::TypeId type, std::span<const Operand> arguments);
/// `Type{ name: value }`.
Item construct_by_name(Context& context, const Span& span, ir::TypeId type, std::span<const NamedOperand> members);
/// `array(a, b, c)`, or the type `array(f32, 8)`.
Item construct_array(Context& context, const Span& span, std::span<const Operand> arguments);

}  // namespace spate::dsl
