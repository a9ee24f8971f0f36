#include "spate/tools/driver/find_sources.hpp"

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <set>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/base/file.hpp"
#include "spate/compiler/codegen/reflection.hpp"

namespace spate::driver {
namespace {

namespace fs = std::filesystem;

/// In lower case, as some systems save names in capitals.
std::string extension_of(const fs::path& file) {
  std::string extension = file.extension().string();
  for (char& letter : extension) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return extension;
}

bool is_source(const fs::path& file) {
  const std::string extension = extension_of(file);
  if (extension == ".splash" || extension == ".slang") return true;
  if (extension != ".spv" && extension != ".cu") return false;
  const fs::path reflection = fs::path(file).replace_extension(".json");
  return !fs::is_regular_file(reflection) || !read_file(reflection).contains(codegen::kReflectionFormat);
}

class Finder {
 public:
  void add(const fs::path& path) {
    const fs::file_status status = fs::status(path);
    if (!fs::exists(status)) fail("cannot read {}: No such file or directory", path.string());
    if (!fs::is_directory(status)) {
      add_file(path);
    } else if (add_folder(path) == 0) {
      fail("the folder {} holds no .splash, .slang, .spv or .cu source", path.string());
    }
  }

  FoundSources take() { return std::move(found_); }

 private:
  void add_file(const fs::path& file) {
    if (seen_.insert(fs::weakly_canonical(file)).second) found_.files.push_back(file.string());
  }

  /// Gives the number of sources under it. Links to folders aren't followed, as they may form a loop.
  size_t add_folder(const fs::path& folder) {
    found_.folders.push_back(folder.string());
    std::vector<fs::directory_entry> entries(fs::directory_iterator(folder), {});
    std::ranges::sort(entries);
    size_t sources = 0;
    for (const fs::directory_entry& entry : entries) {
      if (entry.path().filename().string().starts_with('.')) continue;
      if (entry.is_directory()) {
        if (!entry.is_symlink()) sources += add_folder(entry.path());
      } else if (is_source(entry.path())) {
        add_file(entry.path());
        ++sources;
      }
    }
    return sources;
  }

  FoundSources found_;
  std::set<fs::path> seen_;
};

}  // namespace

Language language_of(const std::string& path) {
  const std::string extension = extension_of(path);
  if (extension == ".splash") return Language::Splash;
  if (extension == ".slang") return Language::Slang;
  if (extension == ".spv") return Language::Spirv;
  if (extension == ".cu") return Language::Cuda;
  if (extension == ".spate") fail("{} is a package, which is compiled already; `list` and `run` take it", path);
  fail("{} is not a source: its name must end in .splash, .slang, .spv or .cu", path);
}

FoundSources find_sources(const std::vector<std::string>& paths, Diagnostics& diagnostics) {
  Finder finder;
  for (const std::string& path : paths) {
    try {
      finder.add(path);
    } catch (const fs::filesystem_error& error) {
      const std::string subject = error.path1().empty() ? path : error.path1().string();
      diagnostics.error({}, fmt::format("cannot read {}: {}", subject, error.code().message()));
    } catch (const Error& error) {
      diagnostics.error({}, error.what());
    }
  }
  return finder.take();
}

}  // namespace spate::driver
