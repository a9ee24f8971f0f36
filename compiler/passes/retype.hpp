#pragma once

#include "spate/compiler/ir/module.hpp"

namespace spate::passes {

/// The type with `to` wherever it holds `from`, however deep.
ir::TypeId replace_scalar(ir::Types& types, ir::TypeId type, Scalar from, Scalar to);

/// Makes a global hold `to` wherever it holds `from`, a scalar of the same size. Loads and stores keep their types,
/// through bitcasts, or conversions of bools; atomics are left to the caller.
void retype_global(ir::Module& module, ir::GlobalId global, Scalar from, Scalar to);

}  // namespace spate::passes
