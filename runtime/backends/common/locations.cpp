#include "spate/runtime/backends/common/locations.hpp"

#include <algorithm>
#include <span>

#include <dlfcn.h>

#include "spate/compiler/base/file.hpp"

namespace spate::backends {
namespace {

namespace fs = std::filesystem;

bool is_present(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

fs::path own_prefix() { return executable_folder().parent_path(); }

/// Where an installed package may keep its drivers. Any program that links it has its lib/spate on the run path.
std::vector<fs::path> package_folders() {
  void* const program = dlopen(nullptr, RTLD_NOW);
  Dl_serinfo size{};
  if (dlinfo(program, RTLD_DI_SERINFOSIZE, &size) != 0) return {};
  std::vector<Dl_serinfo> room(size.dls_size / sizeof size + 1, size);
  if (dlinfo(program, RTLD_DI_SERINFO, room.data()) != 0) return {};
  std::vector<fs::path> folders;
  for (const Dl_serpath& entry : std::span(&room[0].dls_serpath[0], size.dls_cnt)) {
    if (const fs::path folder = entry.dls_name; folder.filename() == "spate") folders.push_back(folder / "bundled");
  }
  return folders;
}

std::optional<fs::path> find_manifest(std::string_view shared_folder, const fs::path& found_by_build) {
  std::vector<fs::path> folders{own_prefix() / shared_folder};
  folders.append_range(package_folders());
  folders.push_back(found_by_build.parent_path());
  for (const fs::path& folder : folders) {
    if (fs::path path = folder / found_by_build.filename(); is_present(path)) return path;
  }
  return std::nullopt;
}

}  // namespace

std::vector<std::string> library_candidates(const std::string& name, const std::vector<fs::path>& more_folders) {
  std::vector<fs::path> folders{own_prefix() / "lib"};
  folders.append_range(package_folders());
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
