#include "spate/hub/models/checkpoint.hpp"

#include "spate/hub/formats/safetensors.hpp"

namespace spate::hub {

Checkpoint::Checkpoint(std::filesystem::path path)
    : path_(std::move(path)),
      gguf_(std::filesystem::is_directory(path_) ? nullptr : std::make_shared<const Gguf>(Gguf::open(path_))),
      tensors_(gguf_),
      general_(gguf_ ? Settings::read(*gguf_, "general.") : Settings::read(path_ / "config.json")) {
  if (general_.has("quantization_config")) {
    general_.refuse("quantization_config", "absent: safetensors weights are f32, f16 or bf16");
  }
}

const Tensors& Checkpoint::tensors() const {
  if (!tensors_) tensors_ = std::make_shared<const Safetensors>(Safetensors::open_folder(path_));
  return *tensors_;
}

Settings Checkpoint::settings() const {
  if (gguf_) return Settings::read(*gguf_, general_.text("architecture") + ".");
  return general_.has("text_config") ? general_.object("text_config") : general_;
}

}  // namespace spate::hub
