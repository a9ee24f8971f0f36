#pragma once

#include <cstdint>
#include <vector>

#include "spate/compiler/ir/module.hpp"

namespace spate::passes {

struct TileOptions {
  /// The workgroup memory that tiles may fill, with the kernel's own. They exceed it only if nothing less will do.
  uint32_t workgroup_bytes = 16384;
  /// The parameters whose views may start off 16 bytes.
  std::vector<uint32_t> narrow_buffers;
  /// When it is known, rows are reduced by shuffles.
  uint32_t subgroup_size = 0;
};

bool uses_tiles(const ir::Module& module);

/// Moves every operation on tiles into the entry point, and simplifies.
void inline_tile_functions(ir::Module& module);

/// Turns tiles into plain code. Each invocation keeps a block of each tile, and the operands of a product pass through
/// workgroup memory, a few terms at a time.
void lower_tiles(ir::Module& module, const TileOptions& options = {});

}  // namespace spate::passes
