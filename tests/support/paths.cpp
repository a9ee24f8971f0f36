#include "spate/tests/support/paths.hpp"

#include <cstdlib>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/base/file.hpp"

namespace spate::test {

namespace fs = std::filesystem;

fs::path source_path(std::string_view relative) {
  return fs::path(environment("SPATE_SOURCE_DIR").value_or(SPATE_SOURCE_DIR)) / relative;
}

std::optional<fs::path> shared_path(std::string_view relative) {
  fs::path path = fs::path(environment("SPATE_SHARED_DIR").value_or(source_path("../shared"))) / relative;
  if (!fs::exists(path)) return std::nullopt;
  return path;
}

fs::path program_path(std::string_view name) { return executable_folder().parent_path().parent_path() / "bin" / name; }

ScratchFolder::ScratchFolder() {
  std::string pattern = fs::temp_directory_path() / "spate-test-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) fail("cannot make a folder like {}", pattern);
  path_ = pattern;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

fs::path ScratchFolder::write(std::string_view relative, std::string_view content) const {
  fs::path file = path_ / relative;
  fs::create_directories(file.parent_path());
  write_file(file, content);
  return file;
}

}  // namespace spate::test
