#include "spate/hub/models/language_model.hpp"

#include "spate/hub/models/llama/llama.hpp"

namespace spate::hub {

std::unique_ptr<LanguageModel> LanguageModel::load(const std::filesystem::path& folder, Device& device) {
  const Settings settings = Settings::read(folder / "config.json");
  if (settings.text("model_type") != "llama")
    settings.refuse("model_type", "\"llama\", the one supported architecture");
  if (settings.has("quantization_config"))
    settings.refuse("quantization_config", "absent: weights are f32, f16 or bf16");
  const LlamaConfig config = LlamaConfig::read(settings);
  return load_llama(config, Safetensors::open_folder(folder), device);
}

}  // namespace spate::hub
