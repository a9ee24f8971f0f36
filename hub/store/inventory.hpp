#pragma once

#include <optional>
#include <vector>

#include "spate/hub/store/store.hpp"

namespace spate::hub {

struct StoredModel {
  std::string name;                           ///< As `pull_model` takes it.
  std::optional<std::filesystem::path> path;  ///< None while a file is missing.
  uint64_t bytes = 0;
};

/// What the standard cache holds, in the order of the names.
std::vector<StoredModel> stored_models();

/// That of one model, without a look at the others; none unless it is whole.
std::optional<std::filesystem::path> stored_path(const std::string& model);

/// Removes a repository, or one GGUF model of it, and gives the bytes that this freed. Throws an Error when it isn't
/// there, or is being downloaded.
uint64_t remove_model(const std::string& model);

}  // namespace spate::hub
