#pragma once

#include <filesystem>
#include <memory>

#include "spate/hub/formats/gguf.hpp"
#include "spate/hub/models/settings.hpp"

namespace spate::hub {

/// A model's settings and tensors: a GGUF file, or a folder as `transformers` saves it.
class Checkpoint {
 public:
  /// Throws an Error that names the file and the fault.
  explicit Checkpoint(std::filesystem::path path);

  const std::filesystem::path& path() const { return path_; }
  /// Null for a folder.
  const Gguf* gguf() const { return gguf_.get(); }
  /// A folder's are opened on first use, so that a fault in its settings is named first.
  const Tensors& tensors() const;

  /// Those in which `architecture_key()` is.
  const Settings& general() const { return general_; }
  std::string_view architecture_key() const { return pick("model_type", "architecture"); }
  /// Those of the language model.
  Settings settings() const;

  /// Of two names for a setting or a tensor, this format's.
  std::string_view pick(std::string_view in_folder, std::string_view in_gguf) const {
    return gguf_ ? in_gguf : in_folder;
  }

 private:
  std::filesystem::path path_;
  std::shared_ptr<const Gguf> gguf_;
  mutable std::shared_ptr<const Tensors> tensors_;
  Settings general_;
};

}  // namespace spate::hub
