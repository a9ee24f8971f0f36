#pragma once

#include "spate/compiler/ir/module.hpp"

namespace spate::passes {

/// Hides that a grid is launched in pieces: group_id() and global_id() add where the piece starts, and group_count() is
/// that of the whole grid.
void split_grid(ir::Module& module);

}  // namespace spate::passes
