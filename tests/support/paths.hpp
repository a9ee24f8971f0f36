#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

namespace spate::test {

/// A file of the checkout, or of a bundle: $SPATE_SOURCE_DIR overrides where the tests were built from.
std::filesystem::path source_path(std::string_view relative);

/// A file of the outside test inputs ($SPATE_SHARED_DIR, or `shared` beside the checkout). Skip when it is absent.
std::optional<std::filesystem::path> shared_path(std::string_view relative);

/// One of the built programs: "spate" or "spate-hub".
std::filesystem::path program_path(std::string_view name);

/// An empty folder that is removed with its contents.
class ScratchFolder {
 public:
  ScratchFolder();
  ~ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  const std::filesystem::path& path() const { return path_; }
  /// Writes a file, making its folders, and gives its path.
  std::filesystem::path write(std::string_view relative, std::string_view content) const;

 private:
  std::filesystem::path path_;
};

}  // namespace spate::test
