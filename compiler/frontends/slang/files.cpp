#include "spate/compiler/frontends/slang/files.hpp"

#include <array>
#include <cstring>
#include <filesystem>
#include <utility>

namespace spate::slang_frontend {
namespace {

namespace fs = std::filesystem;

constexpr auto kShippedModules = std::to_array<std::pair<std::string_view, std::string_view>>({
#include "shipped_modules.inc"
});

std::string identity(const fs::path& path) {
  std::error_code ignored;
  return fs::absolute(path, ignored).lexically_normal();
}

bool same(const SlangUUID& left, const SlangUUID& right) { return std::memcmp(&left, &right, sizeof(left)) == 0; }

}  // namespace

Owned<ISlangBlob> make_blob(std::string_view bytes) {
  if (bytes.empty()) bytes = "\n";  // Slang makes no empty blob.
  return Owned<ISlangBlob>(SPATE_SLANG(slang_createBlob)(bytes.data(), bytes.size()));
}

Files::Files(Sources& sources, const SourceFile& main) : sources_(sources), read_{{identity(main.path()), &main}} {}

const SourceFile* Files::find(std::string_view path) const {
  const auto found = read_.find(identity(path));
  return found == read_.end() ? nullptr : found->second;
}

const SourceFile* Files::find_by_text(std::string_view text) const {
  constexpr size_t kShortestCut = 60'000;
  for (const auto& [path, file] : read_) {
    if (text.size() < kShortestCut ? file->text() == text : file->text().starts_with(text)) return file;
  }
  return nullptr;
}

SlangResult Files::loadFile(const char* path, ISlangBlob** blob) noexcept {
  try {
    const fs::path wanted = path;
    for (const auto& [name, text] : kShippedModules) {
      if (wanted != fs::path(kShippedFolder) / name) continue;
      *blob = make_blob(text).release();
      return SLANG_OK;
    }
    const SourceFile* file = find(path);
    if (file == nullptr) {
      // A precompiled module would hide its source from the diagnostics, and from the build's dependencies.
      std::error_code ignored;
      if (wanted.extension() == ".slang-module" || !fs::is_regular_file(wanted, ignored)) return SLANG_E_NOT_FOUND;
      file = &sources_.load(path);
      read_[identity(wanted)] = file;
    }
    *blob = make_blob(file->text()).release();
    return SLANG_OK;
  } catch (const std::exception& error) {
    failure_ = error.what();
    return SLANG_E_CANNOT_OPEN;
  }
}

void* Files::castAs(const SlangUUID& uuid) noexcept {
  const bool offered = same(uuid, ISlangUnknown::getTypeGuid()) || same(uuid, ISlangCastable::getTypeGuid()) ||
                       same(uuid, ISlangFileSystem::getTypeGuid());
  return offered ? static_cast<ISlangFileSystem*>(this) : nullptr;
}

SlangResult Files::queryInterface(const SlangUUID& uuid, void** object) noexcept {
  *object = castAs(uuid);
  return *object != nullptr ? SLANG_OK : SLANG_E_NO_INTERFACE;
}

}  // namespace spate::slang_frontend
