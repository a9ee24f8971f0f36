#pragma once

#include "spate/compiler/ir/module.hpp"

namespace spate::passes {

/// For a host that passes no hidden parameters: replaces the uniform of Role::Zero by a function of the workgroup's id
/// that is always 0, but only for a reason of number theory.
void compute_zero(ir::Module& module);

}  // namespace spate::passes
