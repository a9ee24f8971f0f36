#pragma once

#include <map>
#include <optional>

#include "spate/hub/layers/hearing/stream.hpp"
#include "spate/hub/layers/seeing/sheet.hpp"
#include "spate/hub/layers/seeing/tower_weights.hpp"

namespace spate::hub::seeing {

/// How a tower runs on a device.
struct TowerPlan {
  /// A GPU takes a picture's tiles together and is made ready for every size. A CPU takes one tile at a time, so that
  /// other work gets its turn, and would gain nothing from more.
  static TowerPlan for_device(const TowerShape& shape, const DeviceInfo& device, Scalar precision, DeviceKind kind);

  /// Of the pass that starts at that tile.
  kernels::PatchGrid grid_for(const TowerShape& shape, const Tiling& tiling, uint32_t first_tile) const;

  Scalar precision = Scalar::F32;
  uint32_t tiles_at_once = 1;
  uint32_t ready_rows = 0;  ///< Passes of up to this many have their memory and their kernels from the start.
  uint32_t most_rows = 0;   ///< Beyond these, a buffer would be larger than the device can bind.
};

/// A vision tower on a device. Each pass is a replay of a recording, which is made when its grid first comes.
class Tower {
 public:
  Tower(const TowerShape& shape, const Tensors& tensors, Device& device, const Registry& registry,
        const TowerPlan& plan);

  /// It also checks the tensors, and throws as loading would.
  static uint64_t weight_bytes(const TowerShape& shape, const Tensors& tensors, Scalar precision);
  /// The working memory for passes of that many rows.
  static uint64_t working_bytes(const TowerShape& shape, const TowerPlan& plan, uint32_t rows);
  /// The rows that it has working memory for.
  uint32_t rows() const { return memory_ ? memory_->rows : 0; }

  /// Takes the tiles of one pass from `first_tile` on, and gives their count. It appends their tokens' embeddings to
  /// `features`, in the plan's precision.
  uint32_t encode(const kernels::Pixels& sheet, const Tiling& tiling, uint32_t first_tile,
                  std::vector<std::byte>& features);

 private:
  struct Memory {
    Memory(hearing::Arena& arena, const TowerShape& shape, uint32_t most_rows);

    uint32_t rows;
    hearing::StreamMemory stream;
    Buffer wide;  ///< By turns the patches; the queries, keys and values; the hidden layer; and the merged patches.
    Buffer attended;
    Buffer features;
  };

  void hold(uint32_t rows);
  void rehearse();
  void attend(const Launch& launch, const kernels::PatchGrid& grid) const;
  void connect(const Launch& launch, const kernels::PatchGrid& grid) const;
  Recording record(const kernels::PatchGrid& grid) const;
  Recording& replay_for(const kernels::PatchGrid& grid);

  TowerShape shape_;
  TowerPlan plan_;
  Device& device_;
  const Registry& registry_;
  TowerWeights weights_;
  std::optional<Memory> memory_;
  std::map<kernels::PatchGrid, Recording> replays_;
};

}  // namespace spate::hub::seeing
