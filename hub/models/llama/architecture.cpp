#include "spate/hub/models/transformer/transformer.hpp"

namespace spate::hub {

/// Llama 1 to 3, Mistral and SmolLM.
Architecture llama_architecture() {
  return {.names = {"llama", "mistral"}, .load = [](const Checkpoint& checkpoint, const Destination& destination) {
            TransformerConfig config = TransformerConfig::read(checkpoint, {});
            config.pairs_side_by_side = checkpoint.gguf() != nullptr;
            return load_transformer(config, checkpoint, destination);
          }};
}

}  // namespace spate::hub
