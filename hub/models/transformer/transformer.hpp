#pragma once

#include <functional>
#include <optional>

#include "spate/hub/models/language_model.hpp"
#include "spate/hub/models/transformer/config.hpp"

namespace spate::hub {

/// Gives the name in this checkpoint of a layer's module or tensor, from its names in a folder and in GGUF.
using LayerNames = std::function<std::string(std::string_view in_folder, std::string_view in_gguf)>;
/// Loads a layer's DeltaNet, if it has one in place of attention.
using RecurrentLoader = std::function<std::optional<DeltaNet>(WeightLoader&, const LayerNames&, uint32_t layer)>;

/// A decoder of pre-norm layers, each a mixer and then a SwiGLU.
std::unique_ptr<LanguageModel> load_transformer(const TransformerConfig& config, const Checkpoint& checkpoint,
                                                const Destination& destination, const RecurrentLoader& recurrent = {});

}  // namespace spate::hub
