#pragma once

#include <optional>
#include <vector>

#include "spate/compiler/passes/polyfill/expr.hpp"

namespace spate::passes::polyfill {

/// Spate's own implementation of an approximate builtin, on f32s: within a few units in the last place, with C's
/// special cases. In exact mode it uses only operations that are correctly rounded; otherwise it builds on the
/// target's exp, exp2 and log2.
Expr elementary_function(ir::Op op, const std::vector<Expr>& operands);

/// Its two halves, each of which gives nothing for an operation of the other.
std::optional<Expr> exponential_function(ir::Op op, const std::vector<Expr>& operands);
std::optional<Expr> trigonometric_function(ir::Op op, const std::vector<Expr>& operands);

}  // namespace spate::passes::polyfill
