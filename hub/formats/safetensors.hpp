#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "spate/compiler/base/scalar.hpp"
#include "spate/hub/formats/mapped_file.hpp"

namespace spate::hub {

inline constexpr std::string_view kWeightsFile = "model.safetensors";
inline constexpr std::string_view kWeightsIndexFile = "model.safetensors.index.json";

struct Tensor {
  std::string name;
  Scalar scalar = Scalar::F32;
  std::vector<uint64_t> shape;
  std::span<const std::byte> bytes;  ///< Row-major, and not always aligned. Valid while its Safetensors lives.
};

/// The tensors of a model, memory-mapped.
class Safetensors {
 public:
  /// Opens model.safetensors, or the shards that its index lists. Throws an Error that names the file and the fault.
  static Safetensors open_folder(const std::filesystem::path& folder);

  /// Null when there is no such tensor. Throws an Error when its dtype has no Scalar.
  const Tensor* find(std::string_view name) const;
  /// Throws an Error when there is no such tensor, too.
  const Tensor& at(std::string_view name) const;
  /// In sorted order.
  std::vector<std::string> names() const;

 private:
  struct Entry {
    Tensor tensor;
    std::string unsupported_dtype;
  };

  void add_file(const std::filesystem::path& path);

  std::filesystem::path folder_;
  std::vector<MappedFile> files_;
  std::map<std::string, Entry, std::less<>> entries_;
};

/// The files that an index lists, each once. Throws an Error for one that isn't beside the index.
std::vector<std::string> shard_names(const std::filesystem::path& index);

}  // namespace spate::hub
