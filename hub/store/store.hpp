#pragma once

#include <chrono>
#include <cstdio>
#include <filesystem>
#include <string>

namespace spate::hub {

struct FetchOptions {
  std::string revision = "main";  ///< A branch, a tag or a commit.
  bool refresh = false;           ///< Ask the server for the revision even when the cache holds a complete model.
  std::FILE* progress = stderr;   ///< Null for none.
  int attempts = 5;               ///< How many tries in a row may bring nothing new.
  std::chrono::milliseconds retry_delay{500};  ///< Doubles with each of those tries.
  std::chrono::seconds stall_timeout{30};      ///< A connection that is silent for so long counts as dropped.
};

/// A model's GGUF or ONNX file, or the folder that holds its files. `model` is one of those, a file in the folder, a
/// Hugging Face repository id, or OWNER/NAME/FILE. The last two are fetched into the standard cache unless they are
/// complete there. Throws an Error that names the cause.
std::filesystem::path resolve_model(const std::string& model, const FetchOptions& options = {});

/// The same for the last two forms alone: it never takes `model` for a path.
std::filesystem::path pull_model(const std::string& model, const FetchOptions& options = {});

}  // namespace spate::hub
