#pragma once

#include "spate/compiler/passes/meetings.hpp"
#include "spate/compiler/passes/uniformity.hpp"

namespace spate::passes {

/// Where only some invocations may reach a meeting, replaces the jumps that only some take by flags that guard what
/// follows, so that who is present can be read off the enclosing conditions. CUDA needs that for its lane masks, and
/// WGSL for its barriers. The divergent jumps left in such a function are those of loops with no meeting, the return at
/// its end, and tests that loop_goes_on_when knows, directly in a loop's body.
/// Throws a SourceError when the guards would nest too deeply.
void replace_divergent_jumps(ir::Module& module, Meeting kind, const UniformityOptions& rules);

}  // namespace spate::passes
