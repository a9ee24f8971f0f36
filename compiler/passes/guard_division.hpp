#pragma once

#include "spate/compiler/ir/module.hpp"

namespace spate::passes {

/// Makes integer division total, by dividing by 1 where the divisor is 0 or the quotient would overflow. On Vulkan,
/// WGSL's drivers included, a remainder with a negative operand is undefined, so it is taken from the quotient.
/// SPIR-V divides 64-bit vectors by components, as NVIDIA's driver can give one component another's divisor.
void guard_division(ir::Module& module, Target target);

}  // namespace spate::passes
