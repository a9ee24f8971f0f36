#include "spate/compiler/base/file.hpp"

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <memory>

#include <unistd.h>

#include "spate/compiler/base/fail.hpp"

namespace spate {
namespace {

namespace fs = std::filesystem;

struct CloseFile {
  void operator()(std::FILE* file) const { (void)std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

std::string last_cause() { return std::generic_category().message(errno); }

}  // namespace

std::string read_file(const fs::path& path) {
  const File file(std::fopen(path.c_str(), "rbe"));
  if (!file) fail("cannot read {}: {}", path.string(), last_cause());
  constexpr size_t kChunk = size_t{1} << 16;
  std::string content;
  for (size_t got = kChunk; got == kChunk;) {
    const size_t size = content.size();
    content.resize(size + kChunk);
    got = std::fread(&content[size], 1, kChunk, file.get());
    content.resize(size + got);
  }
  if (std::ferror(file.get()) != 0) fail("cannot read {}: {}", path.string(), last_cause());
  return content;
}

void write_file(const fs::path& path, std::string_view content) {
  static std::atomic<unsigned> serial = 0;
  const fs::path draft = path.parent_path() / fmt::format(".spate-{}-{}.tmp", getpid(), serial++);
  File file(std::fopen(draft.c_str(), "wbe"));
  const bool written = file && (content.empty() || std::fwrite(content.data(), content.size(), 1, file.get()) == 1) &&
                       std::fclose(file.release()) == 0 && std::rename(draft.c_str(), path.c_str()) == 0;
  if (written) return;
  const std::string cause = last_cause();
  (void)std::remove(draft.c_str());
  fail("cannot write {}: {}", path.string(), cause);
}

std::optional<std::string> environment(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

fs::path cache_folder() {
  if (auto own = environment("SPATE_CACHE_DIR")) return *own;
  if (auto cache = environment("XDG_CACHE_HOME")) return fs::path(*cache) / "spate";
  if (auto home = environment("HOME")) return fs::path(*home) / ".cache/spate";
  return fs::temp_directory_path() / fmt::format("spate-{}", getuid());
}

fs::path executable_folder() { return fs::read_symlink("/proc/self/exe").parent_path(); }

}  // namespace spate
