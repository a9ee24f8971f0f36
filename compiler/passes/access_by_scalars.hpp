#pragma once

#include <optional>

#include "spate/compiler/ir/module.hpp"

namespace spate::passes {

/// Makes a buffer, or workgroup memory, an array of `unit` with the same bytes, and reads and writes each value in
/// pieces. The unit is the type's only scalar, or else u32, u16 or u8. A store of part of a unit, which must then be a
/// word, is atomic, so it never disturbs its neighbours. A float atomic_add on u32 becomes a compare-exchange loop.
void access_by_scalars(ir::Module& module, ir::GlobalId global, Scalar unit);

/// The scalar that a type is made of, when there is just one.
std::optional<Scalar> only_scalar(const ir::Module& module, ir::TypeId type);

}  // namespace spate::passes
