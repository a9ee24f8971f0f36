#include "spate/runtime/backends/cuda/compiler.hpp"

#include <optional>

#define XXH_INLINE_ALL
#include <dlfcn.h>
#include <fmt/ranges.h>
#include <nvrtc.h>
#include <xxhash.h>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/base/file.hpp"
#include "spate/compiler/base/shared_library.hpp"
#include "spate/runtime/backends/common/cleanup.hpp"
#include "spate/runtime/backends/common/locations.hpp"

namespace spate::backends::cuda {
namespace {

namespace fs = std::filesystem;

SharedLibrary load_nvrtc(int driver_major) {
  std::vector<fs::path> folders;
  if (const auto home = environment("CUDA_HOME")) folders = {fs::path(*home) / "lib64", fs::path(*home) / "lib"};
  folders.emplace_back("/usr/local/cuda/lib64");

  std::vector<std::string> candidates;
  for (const int major : {13, 12}) {
    if (major <= driver_major)
      candidates.append_range(library_candidates(fmt::format("libnvrtc.so.{}", major), folders));
  }
  if (candidates.empty()) fail("NVIDIA's driver is for CUDA {}, and 12 is needed", driver_major);
  return {"NVRTC", candidates};
}

/// NVRTC asks for its other half by bare name, which finds nothing in a folder that the system doesn't search.
void load_builtins_beside(const void* function, const std::string& version) {
  Dl_info library{};
  if (dladdr(function, &library) == 0) return;
  const fs::path builtins = fs::path(library.dli_fname).parent_path() / ("libnvrtc-builtins.so." + version);
  dlopen(builtins.c_str(), RTLD_NOW | RTLD_LOCAL);
}

std::string digest(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

/// A file named for its key: a digest of the key and the cubin, then the cubin.
class CacheEntry {
 public:
  CacheEntry(const fs::path& folder, std::string_view recipe)
      : key_(digest(recipe)), path_(folder / (key_ + ".cubin")) {}

  /// None when it is missing or damaged.
  std::optional<std::string> load() const {
    try {
      const std::string content = read_file(path_);
      std::string cubin = content.substr(std::min(key_.size(), content.size()));
      if (content.starts_with(digest(key_ + cubin))) return cubin;
      return std::nullopt;
    } catch (const Error&) {
      return std::nullopt;
    }
  }

  /// Whether it could be written; a cache that can't only costs time.
  bool store(const std::string& cubin) const {
    std::error_code ignored;
    fs::create_directories(path_.parent_path(), ignored);
    try {
      write_file(path_, digest(key_ + cubin) + cubin);
      return true;
    } catch (const Error&) {
      return false;
    }
  }

 private:
  std::string key_;
  fs::path path_;
};

}  // namespace

struct Compiler::Api {
  void check(nvrtcResult result, std::string_view call) const {
    if (result != NVRTC_SUCCESS) fail("NVRTC: {} failed: {}", call, nvrtcGetErrorString(result));
  }

  SharedLibrary library;
#define SPATE_NVRTC_LOAD(name) decltype(&::name) const name = library.function<decltype(&::name)>(#name)
  SPATE_NVRTC_LOAD(nvrtcCompileProgram);
  SPATE_NVRTC_LOAD(nvrtcCreateProgram);
  SPATE_NVRTC_LOAD(nvrtcDestroyProgram);
  SPATE_NVRTC_LOAD(nvrtcGetCUBIN);
  SPATE_NVRTC_LOAD(nvrtcGetCUBINSize);
  SPATE_NVRTC_LOAD(nvrtcGetErrorString);
  SPATE_NVRTC_LOAD(nvrtcGetProgramLog);
  SPATE_NVRTC_LOAD(nvrtcGetProgramLogSize);
  SPATE_NVRTC_LOAD(nvrtcVersion);
#undef SPATE_NVRTC_LOAD
};

Compiler::Compiler(int driver_major, fs::path cache)
    : api_(std::make_unique<Api>(load_nvrtc(driver_major))), cache_(std::move(cache)) {
  int major = 0;
  int minor = 0;
  api_->check(api_->nvrtcVersion(&major, &minor), "nvrtcVersion");
  version_ = fmt::format("{}.{}", major, minor);
  load_builtins_beside(reinterpret_cast<const void*>(api_->nvrtcVersion), version_);
}

Compiler::~Compiler() = default;

std::string Compiler::cubin(const std::string& source, uint32_t architecture, bool specific) const {
  const std::vector<std::string> options{fmt::format("--gpu-architecture=sm_{}{}", architecture, specific ? "a" : ""),
                                         "--std=c++17"};
  const CacheEntry entry(cache_, fmt::format("{}\n{}\n{}", version_, fmt::join(options, " "), source));
  if (std::optional<std::string> cached = entry.load()) return std::move(*cached);
  std::string fresh = compile(source, options);
  entry.store(fresh);
  return fresh;
}

std::string Compiler::compile(const std::string& source, const std::vector<std::string>& options) const {
  const Api& api = *api_;
  nvrtcProgram program = nullptr;
  api.check(api.nvrtcCreateProgram(&program, source.c_str(), "kernel.cu", 0, nullptr, nullptr), "nvrtcCreateProgram");
  Cleanup cleanup;
  cleanup.add([&] { api.nvrtcDestroyProgram(&program); });

  std::vector<const char*> words;
  words.reserve(options.size());
  for (const std::string& option : options) words.push_back(option.c_str());
  const nvrtcResult result = api.nvrtcCompileProgram(program, static_cast<int>(words.size()), words.data());

  size_t size = 0;
  if (result != NVRTC_SUCCESS) {
    api.check(api.nvrtcGetProgramLogSize(program, &size), "nvrtcGetProgramLogSize");
    std::string log(size, '\0');
    api.check(api.nvrtcGetProgramLog(program, log.data()), "nvrtcGetProgramLog");
    fail("NVRTC {} cannot compile it ({}):\n{}", version_, api.nvrtcGetErrorString(result), log.c_str());
  }
  api.check(api.nvrtcGetCUBINSize(program, &size), "nvrtcGetCUBINSize");
  std::string cubin(size, '\0');
  api.check(api.nvrtcGetCUBIN(program, cubin.data()), "nvrtcGetCUBIN");
  return cubin;
}

}  // namespace spate::backends::cuda
