#pragma once

#include <memory>
#include <set>
#include <string_view>
#include <vector>

#include "spate/hub/layers/pass.hpp"
#include "spate/hub/models/checkpoint.hpp"

namespace spate::hub {

struct Vision;

struct ModelShape {
  uint32_t vocabulary = 0;
  uint32_t longest_context = 0;  ///< The most tokens that it was trained to see.
  CacheShape cache;
  uint32_t width = 0;
  std::set<std::pair<uint32_t, uint32_t>> matrices;  ///< The rows and columns of those in its layers.
  uint64_t most_expanded = 0;                        ///< As in PassPlan.
  uint64_t weight_bytes = 0;
  uint64_t host_bytes = 0;  ///< Of those, what stays in the host's memory where the device can read that.
  uint64_t step_bytes = 0;  ///< The weights that one token reads.
  bool all_f32 = false;
  bool sees = false;      ///< Its prompts may hold the embeddings of pictures.
  bool has_lags = false;  ///< Those turn by their places in the picture.
};

/// A model's weights on a device.
class LanguageModel {
 public:
  /// Throws an Error that names what isn't supported, or doesn't agree.
  static std::unique_ptr<LanguageModel> load(const Checkpoint& checkpoint, Device& device) {
    return load(checkpoint, {.device = &device});
  }
  static std::unique_ptr<LanguageModel> load(const Checkpoint& checkpoint, const Destination& destination);
  /// Makes the same checks, and needs no device.
  static ModelShape measure(const Checkpoint& checkpoint) { return load(checkpoint, Destination{})->shape(); }
  /// Whether the checkpoint names one of the architectures.
  static bool knows(const Checkpoint& checkpoint);
  virtual ~LanguageModel() = default;

  virtual Device& device() const = 0;
  virtual const ModelShape& shape() const = 0;
  /// Takes the pass's tokens through the layers.
  virtual void absorb(Pass& pass) const = 0;
  /// Gives the logits of the token after each one just absorbed.
  virtual void predict(Pass& pass, const BufferOf<float>& logits) const = 0;
};

/// Each is a folder beside this file; see CMakeLists.txt.
struct Architecture {
  std::vector<std::string_view> names;  ///< Its model_type in config.json, and its general.architecture in GGUF.
  std::unique_ptr<LanguageModel> (*load)(const Checkpoint& checkpoint, const Destination& destination);
  Vision (*read_vision)(const Checkpoint& checkpoint) = nullptr;  ///< For one that may have a tower.
};

}  // namespace spate::hub
