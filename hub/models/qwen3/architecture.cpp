#include "spate/hub/models/transformer/transformer.hpp"

namespace spate::hub {

/// Llama with an RMS norm of each query and key.
Architecture qwen3_architecture() {
  return {.names = {"qwen3"}, .load = [](const Checkpoint& checkpoint, const Destination& destination) {
            TransformerConfig config = TransformerConfig::read(checkpoint, {.head_size = 128});
            config.head_norms = true;
            return load_transformer(config, checkpoint, destination);
          }};
}

}  // namespace spate::hub
