#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace spate::backends {

/// What to give SharedLibrary: the bare name, then the file wherever it exists of `lib` beside the program's folder,
/// an installed package, `more_folders`, and the folders in which the build found drivers.
std::vector<std::string> library_candidates(const std::string& name,
                                            const std::vector<std::filesystem::path>& more_folders = {});

/// From `share` beside the program's folder, from an installed package, or else where the build found it.
std::optional<std::filesystem::path> lavapipe_manifest();
std::optional<std::filesystem::path> validation_layer_manifest();

}  // namespace spate::backends
