#pragma once

#include "spate/dsl/check/context.hpp"

// Neighbouring elements that move together.
namespace spate::dsl {

Item load_run(Context& context, const Span& span, const Operand& first, const Operand& count);
Item store_run(Context& context, const Span& span, const Operand& first, const Operand& values);

}  // namespace spate::dsl
