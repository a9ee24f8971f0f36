#pragma once

#include "spate/compiler/ir/module.hpp"

namespace spate::passes {

/// Makes integer division total, by dividing by 1 where the divisor is 0 or the quotient would overflow. On Vulkan,
/// WGSL's drivers included, a remainder with a negative operand is undefined, so it is taken from the quotient.
/// So is any 64-bit one in SPIR-V, as NVIDIA's driver can take two remainders of one dividend for the same; the
/// quotient's factor is opaque there, or the driver would find the remainder again.
/// Vectors are divided a component at a time there, as it can also take a whole divisor for 1 when a part is.
void guard_division(ir::Module& module, Target target, bool int64_is_native);

}  // namespace spate::passes
