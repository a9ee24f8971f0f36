#include "spate/hub/models/transformer/transformer.hpp"

namespace spate::hub {

/// Qwen2 and Qwen2.5: Llama with biases on its queries, keys and values.
Architecture qwen2_architecture() {
  return {.names = {"qwen2"}, .load = [](const Checkpoint& checkpoint, const Destination& destination) {
            TransformerConfig config = TransformerConfig::read(checkpoint, {});
            config.qkv_bias = true;
            return load_transformer(config, checkpoint, destination);
          }};
}

}  // namespace spate::hub
