#pragma once

#include "spate/compiler/passes/tiles/code.hpp"

namespace spate::targets::spirv {

/// Whether a TileLoad or a TileStore lies within its view, with every row starting on 16 bytes.
passes::tiles::Expr is_whole(passes::tiles::Code& code, const ir::Value& access);

/// Gives each loop that loads tiles an inner loop, which runs several of its turns at once for as long as their loads
/// are whole. Those loads are marked `native`. A driver overlaps loads with products only where no branch parts them.
void run_whole_turns_apart(ir::Module& module);

}  // namespace spate::targets::spirv
