#pragma once

#include "spate/hub/engine/known_pictures.hpp"
#include "spate/hub/layers/seeing/tower.hpp"

namespace spate::hub {

struct PictureOptions {
  MemoryAccount account;               ///< Of the tower's weights and working memory.
  std::optional<DeviceKind> plan_for;  ///< By default the device's own kind.
  std::shared_ptr<KnownPictures> known = std::make_shared<KnownPictures>();
};

/// Turns the pictures of one model into embeddings. Its tower comes to the device with the first.
class PictureEncoder {
 public:
  PictureEncoder(Device& device, const Registry& registry, Scalar precision, PictureOptions options)
      : device_(device), registry_(registry), precision_(precision), options_(std::move(options)) {}

  /// Throws an Error when the device could never take the picture.
  void check(const PromptPicture& picture) const;
  /// The most memory that the next step takes, beyond what is held now.
  uint64_t need(const PromptPicture& picture) const;
  /// Encodes some of the tiles that its `known` lacks.
  void step(const PromptPicture& picture);

  bool has_tower() const { return tower_ != nullptr; }
  seeing::TowerPlan plan_for(const Vision& vision) const;
  /// Frees what it holds of a picture that is no longer wanted.
  void drop_sheet() { sheet_ = {}; }
  void drop_tower();
  /// How many pictures it has been through.
  uint64_t encoded() const { return encoded_; }

 private:
  bool has_sheet_of(const KnownPicture& known) const { return sheet_.words && sheet_token_ == known.token; }

  Device& device_;
  const Registry& registry_;
  Scalar precision_;
  PictureOptions options_;
  std::unique_ptr<seeing::Tower> tower_;
  kernels::Pixels sheet_;
  Token sheet_token_ = 0;
  uint64_t encoded_ = 0;
};

}  // namespace spate::hub
