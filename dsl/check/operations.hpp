#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "spate/dsl/check/context.hpp"

namespace spate::dsl {

/// An operator or a builtin, checked against its signature in the IR's table. `name` is how the source spells it.
/// The operands are read already, except for an atomic's place.
Item operate(Context& context, const Span& span, ir::Op op, std::string_view name, std::vector<Operand> operands);

/// The type that alternatives meet in: the arms of an `if`, or the elements of an array.
ir::TypeId common_type(Context& context, const Span& span, std::span<const Operand> operands, std::string_view what);

/// One of two scalars or vectors that are both computed already.
Item select(Context& context, const Span& span, const Operand& condition, std::span<const Operand, 2> sides);

void expect_arguments(Context& context, const Span& span, std::string_view name, size_t given, size_t least,
                      size_t most);

}  // namespace spate::dsl
