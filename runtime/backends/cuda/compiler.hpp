#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

namespace spate::backends::cuda {

/// NVRTC, behind a cache on disk. It needs no GPU, and is safe across threads.
class Compiler {
 public:
  /// Loads the newest NVRTC whose code a driver for CUDA `driver_major` can run. Throws an Error when there is none.
  Compiler(int driver_major, std::filesystem::path cache);
  ~Compiler();

  /// "13.0".
  const std::string& version() const { return version_; }

  /// `architecture` is 90 for sm_90; with `specific`, for sm_90a. Throws an Error with NVRTC's log.
  std::string cubin(const std::string& source, uint32_t architecture, bool specific = false) const;

 private:
  struct Api;

  std::string compile(const std::string& source, const std::vector<std::string>& options) const;

  std::unique_ptr<const Api> api_;
  std::string version_;
  std::filesystem::path cache_;
};

}  // namespace spate::backends::cuda
