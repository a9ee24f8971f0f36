#pragma once

#include "spate/compiler/passes/polyfill/writer.hpp"

namespace spate::passes::polyfill {

/// The same f32s, with their bits added to a zero that is known only at run time, so a driver can't see what they are.
/// Its first use adds the uniform of Role::Zero.
Expr opaque(const Expr& x);

/// Hidden in another way, so that a driver can't see that it equals `x` or `opaque(x)` either.
Expr distinct(const Expr& x);

/// An integer that equals `x`, though a driver can't see that it does.
Expr opaque_integer(Writer& w, Scalar scalar, const Expr& x);

}  // namespace spate::passes::polyfill
