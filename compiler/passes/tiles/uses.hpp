#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "spate/compiler/ir/module.hpp"

namespace spate::passes::tiles {

/// Whether the instruction takes or gives a tile, or a variable that holds one.
bool touches_tiles(const ir::Module& module, ir::ValueId id);

/// A product's a or b, with its transposes folded.
struct Operand {
  ir::ValueId tile;
  bool transposed = false;
};

/// What the entry point does with each tile, after inline_tile_functions. It answers for the code as it stood.
class Uses {
 public:
  explicit Uses(const ir::Module& module);

  const std::vector<ir::ValueId>& users(ir::ValueId value) const { return facts_[value.index].users; }
  /// Whether the instruction is nested in an if or a loop.
  bool is_inside(ir::ValueId instruction, ir::ValueId statement) const;
  bool writes_buffers_in(ir::ValueId statement) const;
  /// Whether a buffer may have been written by the time that the instruction runs.
  bool follows_buffer_writes(ir::ValueId instruction) const;
  /// Whether the innermost loop round it is also some product's.
  bool shares_loop_with_product(ir::ValueId instruction) const;

  /// Whether a tile is only ever the a or b of products, perhaps transposed. Then no invocation need hold it.
  bool only_feeds_products(ir::ValueId tile) const;
  /// `which` is 0 for a, and 1 for b.
  Operand operand(ir::ValueId product, size_t which) const;
  /// Whether what a load read, from a buffer or a variable, is still there at each use.
  bool stays_in_place(ir::ValueId load) const;
  /// The variable that the tile is stored in at once, if that is its only use.
  ir::ValueId destination(ir::ValueId tile) const;

 private:
  /// Positions count instructions in the order in which they are written, from 1.
  struct Facts {
    uint32_t position = 0;
    uint32_t end = 0;  ///< The position of the last instruction nested in it.
    ir::ValueId loop;  ///< The innermost that holds it.
    std::vector<ir::ValueId> users;
  };

  void number(ir::BlockId block, ir::ValueId loop);
  bool writes_buffers(const ir::Value& value) const;
  /// The last position that may run before some use of the tile, counting from an instruction in `loop`.
  uint32_t horizon(ir::ValueId tile, ir::ValueId loop) const;

  const ir::Module& module_;
  std::vector<Facts> facts_;
  uint32_t count_ = 0;
  std::vector<uint32_t> buffer_writes_;
  std::vector<ir::ValueId> product_loops_;
  std::map<ir::ValueId, std::vector<uint32_t>> stores_;
};

}  // namespace spate::passes::tiles
