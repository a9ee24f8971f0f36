#pragma once

#include <map>
#include <optional>
#include <vector>

#include "spate/compiler/passes/tiles/lookahead.hpp"
#include "spate/compiler/passes/tiles/lowering.hpp"
#include "spate/compiler/targets/cuda/matrices/shared_tile.hpp"
#include "spate/compiler/targets/emit.hpp"

namespace spate::targets::cuda {

/// Tiles on mma.sync and wgmma. A tile with as many rows as some product is held as the units hold their sums, so maps
/// and reductions work in place, and one product's result is the next one's a. Other operands are SharedTiles.
class TileLowering final : public passes::tiles::Lowering {
 public:
  /// Loads in loops run `stages` - 1 turns ahead.
  TileLowering(ir::Module& module, const EmitOptions& options, uint32_t stages, MatrixCode& output);

  /// False, with nothing lowered, when no product suits the units.
  bool run_on_units();

 private:
  using Layout = passes::tiles::Layout;
  using Operand = passes::tiles::Operand;

  /// A loop whose loads fill a ring of stages. With the copy engine, each stage has two mbarriers, `full` and `empty`;
  /// with cp.async, the workgroup meets once a turn.
  struct Ring {
    ir::ValueId loop;
    passes::tiles::Lookahead ahead;
    std::vector<ir::ValueId> loads;
    std::vector<ir::ValueId> maps;  ///< For each load; or none, with cp.async.
    /// When not empty, these products are all the loop's work, and one turn's still run while the next turn's start.
    std::vector<ir::ValueId> overlapped;
    ir::ValueId refill_in;  ///< The product during which a turn starts its copies. With none, it starts them at once.
    uint32_t stage_bytes = 0;
    uint32_t offset = 0;
    uint32_t barriers = 0;  ///< Their offset.
    ir::ValueId filled;     ///< Variables that count stages.
    ir::ValueId taken;
    ir::ValueId released;
  };

  /// A tile that was fetched outside a ring, which keeps its memory until its last product.
  struct Resident {
    ir::ValueId load;
    ir::BlockId block;
    uint32_t reserved_before = 0;
  };

  /// A product's a or b. It is in registers when `shared` is empty.
  struct Side {
    ir::ValueId tile;
    bool terms_in_columns = true;
    std::optional<SharedTile> shared;
  };

  // tile_lowering.cpp
  void arrange_warps();
  uint32_t registers_for_sums() const;
  Layout layout_of(const ir::Type& tile) const override;
  void lower(ir::ValueId id) override;
  bool is_fetched(ir::ValueId id) const;
  std::vector<ir::ValueId> products_of(ir::ValueId tile) const;
  SharedTile reserve(const ir::Type& tile);
  void fetch(ir::ValueId load);
  void start_fetch(ir::ValueId load, const SharedTile& to);
  void finish_fetches();
  void release_residents();
  void spill(ir::ValueId tile, const SharedTile& to);
  bool rounds_in_pairs(ir::ValueId convert) const;
  void round_in_pairs(ir::ValueId convert);
  void set_pair(ir::ValueId array, const Expr& index, const Expr& word);
  bool moves_through_memory(ir::ValueId tile) const;
  void load_through_memory(ir::ValueId load);
  void store_through_memory(const ir::Value& store);
  void publish_writes();

  // products.cpp
  bool suits_warps(ir::ValueId product) const;
  bool suits_warpgroups(ir::ValueId product) const;
  bool holds_a(ir::ValueId product) const;
  void multiply(ir::ValueId product, ir::ValueId sum) override;
  Side side_of(ir::ValueId product, size_t which);
  ir::ValueId pack_fragments(ir::ValueId tile);
  void multiply_in_warps(ir::ValueId product, const Side& a, const Side& b, ir::ValueId sum);
  void multiply_in_warpgroups(ir::ValueId product, const Side& a, const Side& b, ir::ValueId sum);

  // rings.cpp
  void plan_ring(ir::ValueId loop);
  std::optional<TensorMap> tensor_map_for(ir::ValueId load) const;
  std::vector<ir::ValueId> overlapping_products(const Ring& ring) const;
  void open_rings();
  void lower_ring(Ring& ring);
  void take_stage(const Ring& ring);
  void refill(const Ring& ring);
  void copy_boxes(const Ring& ring, const passes::tiles::Copier& turn, const Expr& count);
  void release_stage(const Ring& ring);
  void after_commit(ir::ValueId product, ir::ValueId sum);
  std::vector<SharedTile> tiles_of(const Ring& ring, const Expr& count);
  Expr barrier_of(const Ring& ring, const Expr& count, bool empty) const;

  const EmitOptions& emit_options_;
  const uint32_t stages_;
  MatrixCode& output_;
  Instructions instructions_;
  Mover mover_;
  Expr warp_;
  bool on_hopper_;
  std::map<uint32_t, uint32_t> warps_down_;  ///< By rows: how many warps share them out. The rest share out columns.
  std::map<ir::ValueId, SharedTile> shared_;
  std::vector<Resident> residents_;
  std::map<ir::ValueId, size_t> products_left_;  ///< By resident.
  bool fetching_ = false;                        ///< Copies have started that nobody has waited for.
  std::vector<Ring> rings_;
};

}  // namespace spate::targets::cuda
