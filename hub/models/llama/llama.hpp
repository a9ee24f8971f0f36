#pragma once

#include "spate/hub/models/language_model.hpp"
#include "spate/hub/models/llama/config.hpp"

namespace spate::hub {

std::unique_ptr<LanguageModel> load_llama(const LlamaConfig& config, const Safetensors& tensors, Device& device);

}  // namespace spate::hub
