#include "spate/runtime/backends/common/locations.hpp"

#include <algorithm>

#include "spate/compiler/base/file.hpp"

namespace spate::backends {
namespace {

namespace fs = std::filesystem;

bool is_present(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

fs::path own_prefix() { return executable_folder().parent_path(); }

std::optional<fs::path> find_manifest(std::string_view folder, const fs::path& found_by_build) {
  for (const fs::path& path : {own_prefix() / folder / found_by_build.filename(), found_by_build}) {
    if (is_present(path)) return path;
  }
  return std::nullopt;
}

}  // namespace

std::vector<std::string> library_candidates(const std::string& name, const std::vector<fs::path>& more_folders) {
  std::vector<fs::path> folders{own_prefix() / "lib"};
  folders.insert(folders.end(), more_folders.begin(), more_folders.end());
  for (const fs::path library : {SPATE_VULKAN_LIBRARY, SPATE_WGPU_LIBRARY, SPATE_NVRTC_LIBRARY}) {
    if (!library.empty()) folders.push_back(library.parent_path());
  }

  std::vector<std::string> candidates{name};
  for (const fs::path& folder : folders) {
    std::string path = (folder / name).string();
    if (is_present(path) && !std::ranges::contains(candidates, path)) candidates.push_back(std::move(path));
  }
  return candidates;
}

std::optional<fs::path> lavapipe_manifest() { return find_manifest("share/vulkan/icd.d", SPATE_LAVAPIPE_MANIFEST); }

std::optional<fs::path> validation_layer_manifest() {
  return find_manifest("share/vulkan/explicit_layer.d", SPATE_VALIDATION_MANIFEST);
}

}  // namespace spate::backends
