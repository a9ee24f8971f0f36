#pragma once

#include "spate/compiler/frontends/spirv/structure.hpp"

namespace spate::spirv_frontend {

void append(Statements& list, Statements more);

/// Whether control can reach the end of the list.
bool falls_through(const Statements& list);

/// Makes each jump to `label` a break or a continue. Says whether there were any.
bool replace_jumps(Statements& list, Id label, Statement::Kind replacement);

/// Rewrites the list so that each jump to `label` arrives at its end with no jump. Says whether control can get there.
bool absorb_jumps(Statements& list, Id label);

/// Writes `if (c) { a } else { b; break }` as `if (!c) { b; break } a`, and drops the `continue` that ends a loop.
void flatten(Statements& list);

}  // namespace spate::spirv_frontend
