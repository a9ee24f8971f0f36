#pragma once

#include <functional>

#include "spate/hub/layers/seeing/sheet.hpp"
#include "spate/hub/layers/seeing/tower_weights.hpp"
#include "spate/hub/models/checkpoint.hpp"
#include "spate/hub/text/token.hpp"

namespace spate::hub {

enum class Detail : uint8_t {
  High,  ///< As the model's processor has it.
  Low,   ///< One tile.
};

/// How a language model sees: its processor, and the shape of its tower. It needs no device.
struct Vision {
  /// Whether the checkpoint's settings describe a tower that its architecture can use.
  static bool is_in(const Checkpoint& checkpoint);
  /// Checks the tower's tensors too. Throws an Error that names what isn't supported, or doesn't agree.
  static Vision read(const Checkpoint& checkpoint);

  /// How many of a prompt's tokens a tile takes, across and down.
  seeing::Size tokens_of_tile(const seeing::Tiling& tiling) const;

  std::filesystem::path folder;
  seeing::TowerShape tower;
  Token token = 0;  ///< A template writes one for a picture, and a prompt has one for each of its embeddings.
  /// Throws an Error when the processor would refuse a picture of that size.
  std::function<seeing::Tiling(seeing::Size size, Detail detail)> tiling;
  /// What replaces the template's one token, given that token's text repeated for one tile.
  std::function<std::string(const seeing::Tiling& tiling, const std::string& tile)> text;
};

// The rest is for the architectures.

/// The image processor's settings, and what all processors have among them.
struct ProcessorSettings {
  struct Defaults {
    seeing::Filter filter;
    std::array<double, 3> mean;
    std::array<double, 3> deviation;
  };
  /// It gives the tower its `mean` and `deviation`.
  static ProcessorSettings read(const Checkpoint& checkpoint, const Defaults& defaults, seeing::TowerShape& tower);

  Settings all;
  seeing::Filter filter;
};

/// The settings that the towers have in common, apart from the names of these two.
seeing::TowerShape read_tower(const Checkpoint& checkpoint, std::string_view layers_key, std::string_view heads_key,
                              seeing::TowerShape defaults);

}  // namespace spate::hub
