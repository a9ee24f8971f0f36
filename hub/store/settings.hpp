#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace spate::hub {

/// What the environment says about downloads, read as huggingface_hub reads it.
struct HubSettings {
  std::filesystem::path cache;
  std::filesystem::path token_file;
  std::string endpoint;  ///< Without a final slash.
  bool offline = false;

  static HubSettings from_environment();

  /// $HF_TOKEN, or the content of the token file.
  std::optional<std::string> token() const;
};

}  // namespace spate::hub
