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

/// The folder that holds a model's files. `model` is a folder, a file in one, or a Hugging Face repository id, whose
/// chat model is fetched into the standard cache unless it is complete there. Throws an Error that names the cause.
std::filesystem::path resolve_model(const std::string& model, const FetchOptions& options = {});

}  // namespace spate::hub
