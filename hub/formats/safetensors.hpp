#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "spate/hub/formats/tensors.hpp"

namespace spate::hub {

inline constexpr std::string_view kWeightsFile = "model.safetensors";
inline constexpr std::string_view kWeightsIndexFile = "model.safetensors.index.json";

class Safetensors : public Tensors {
 public:
  /// Opens model.safetensors, or the shards that its index lists. Throws an Error that names the file and the fault.
  static Safetensors open_folder(const std::filesystem::path& folder);

 private:
  void add_file(const std::filesystem::path& path);
};

/// The files that an index lists, each once. Throws an Error for one that isn't beside the index.
std::vector<std::string> shard_names(const std::filesystem::path& index);

}  // namespace spate::hub
