#pragma once

#include "spate/compiler/ir/module.hpp"

namespace spate::passes {

/// Makes every barrier uniform by WGSL's rules, which can't see that a condition read from memory is the same for all.
/// Under such a condition all invocations go on to the barriers, and those who wouldn't have skip the work between
/// them; such a loop turns for as long as anyone is in it.
/// Gives the workgroup variable that holds the outcome of that vote, if there is one. Its load must be printed as
/// workgroupUniformLoad.
ir::GlobalId converge_barriers(ir::Module& module);

}  // namespace spate::passes
