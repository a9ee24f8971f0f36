#pragma once

#include <vector>

#include "spate/hub/store/cache.hpp"

namespace spate::hub {

inline constexpr std::string_view kConfig = "config.json";
inline constexpr std::string_view kGenerationConfig = "generation_config.json";
inline constexpr std::string_view kTokenizer = "tokenizer.json";
inline constexpr std::string_view kTokenizerConfig = "tokenizer_config.json";
inline constexpr std::string_view kSpecialTokens = "special_tokens_map.json";
inline constexpr std::string_view kChatTemplate = "chat_template.jinja";
inline constexpr std::string_view kOnnxFile = "onnx/model.onnx";

/// OWNER/NAME, or OWNER/NAME/FILE.gguf or .onnx.
struct RemoteName {
  static std::optional<RemoteName> of(const std::string& model);

  std::string repository;
  std::string file;  ///< Empty for the whole repository.
};

/// The files that a kind of model has, besides its config and its tokenizer.
struct ModelFiles {
  /// By the snapshot's config, or its network from PaddlePaddle; one of them is there.
  static ModelFiles of(const RepositoryCache& cache, const std::string& commit);

  std::vector<std::string> optional;
  std::string weights;  ///< Empty for safetensors, whole or in shards.
};

/// The first file without which the snapshot can't be a model.
std::optional<std::string> first_missing(const RepositoryCache& cache, const std::string& commit);

}  // namespace spate::hub
