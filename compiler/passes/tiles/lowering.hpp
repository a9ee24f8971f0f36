#pragma once

#include <functional>
#include <map>
#include <string>

#include "spate/compiler/passes/tiles/layout.hpp"
#include "spate/compiler/passes/tiles/lower_tiles.hpp"
#include "spate/compiler/passes/tiles/uses.hpp"
#include "spate/compiler/passes/tiles/view.hpp"

namespace spate::passes::tiles {

/// The plain lowering, of a module that has been through inline_tile_functions. Each tile is held in an array of each
/// invocation's, by a Layout; but a load that only feeds products is read where they stand. A target with matrix units
/// overrides the layouts and the steps that it does better.
class Lowering {
 public:
  Lowering(ir::Module& module, TileOptions options);
  virtual ~Lowering() = default;
  Lowering(const Lowering&) = delete;
  Lowering& operator=(const Lowering&) = delete;

  void run();

 protected:
  virtual Layout layout_of(const ir::Type& tile) const;
  /// The type of the variable that holds a tile.
  virtual ir::TypeId storage_of(const ir::Type& tile);
  /// Builds what stands for any instruction, on tiles or not.
  virtual void lower(ir::ValueId id);
  /// Adds the product of a TileMulAdd's a and b to `sum`.
  virtual void multiply(ir::ValueId product, ir::ValueId sum);
  /// Lowers the block's instructions, in place.
  void lower_block(ir::BlockId block);

  /// The variable that holds a tile, or stands for a variable of tiles.
  ir::ValueId held(ir::ValueId tile) const { return held_.at(tile); }
  bool is_held(ir::ValueId tile) const { return held_.contains(tile); }
  /// Gives a result its variable, which may be an operand's too.
  ir::ValueId hold(ir::ValueId tile);
  View view_of(const ir::Value& access);

  struct Slot {
    Expr index;  ///< In the array.
    Expr row;    ///< A slot of that axis.
    Expr column;
  };
  /// Visits the first slot of each run along the columns.
  void for_each_slot(const Layout& layout, uint32_t run, const std::function<void(const Slot&)>& visit);
  /// The same with its row and column, for those within the tile.
  void for_each_run(const Layout& layout, uint32_t run,
                    const std::function<void(const Expr& index, const Expr& row, const Expr& column)>& visit);

  /// Workgroup memory is one array of words, `memory_`. The first `reserved_words_` are in use by the code around.
  /// Gives where the rest starts, and makes room there. Others may have read it: a barrier comes before any write.
  uint32_t scratch(uint32_t words);
  uint32_t free_words() const;

  ir::Module& module_;
  const TileOptions options_;
  const Uses uses_;
  ir::Builder builder_;
  Code::Functions functions_;
  Code code_;
  ir::ValueId memory_;
  uint32_t reserved_words_ = 0;

 private:
  /// Some terms of one side of a product: word `first + term * pitch + position` holds an f32.
  struct Panel {
    Operand operand;
    bool terms_in_columns;  ///< Of the tile before any transposing.
    uint32_t terms;
    uint32_t first;
    uint32_t pitch;
  };

  void lower_operation(ir::ValueId id);
  void copy(ir::ValueId from, ir::ValueId to);
  using Access = std::function<void(const Expr& slot, const Expr& index, uint32_t run)>;
  /// Visits an invocation's runs that lie in the view, or its elements where it is unaligned or ends. With `once`, it
  /// leaves out the slots past the tile's extent.
  void for_each_access(const View& view, const Layout& layout, bool once, const Access& visit);
  void load(ir::ValueId id);
  void store(const ir::Value& access);
  Expr mapped(const ir::Value& map, const Slot& slot, const std::function<Expr(ir::ValueId tile)>& element_of);
  void map(ir::ValueId id);
  ir::ValueId source_to_rotate(ir::ValueId id) const;
  void map_by_rotating(const ir::Value& map, ir::ValueId array);
  void reduce(ir::ValueId id);
  void combine_across(const Digit& sharers, ir::ValueId partials, uint32_t count, ir::Reduction reduction);
  void transpose(ir::ValueId id);
  void stage(const Panel& panel, const Expr& first_term);
  ir::ValueId read_term(std::string name, const Panel& panel, const Axis& axis, const Expr& term);

  std::map<ir::ValueId, ir::ValueId> held_;
  std::map<uint32_t, uint32_t> widest_;  ///< By rows: the columns of the widest tile that is held.
  uint32_t budget_words_ = 0;
  uint32_t used_words_ = 0;
};

}  // namespace spate::passes::tiles
