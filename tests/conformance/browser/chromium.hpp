#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "spate/tests/support/paths.hpp"

namespace spate::test {

using NamedBytes = std::map<std::string, std::vector<std::byte>>;

struct BrowserJob {
  std::string reflection;  ///< One of BrowserSession::compile's.
  /// With none, the kernel is only compiled.
  std::optional<std::array<uint32_t, 3>> groups;
  NamedBytes arguments;
};

struct BrowserResult {
  std::string status = "unreported";  ///< Or "ok", "skipped" or "failed".
  std::string reason;
  NamedBytes written;
};

/// Kernels as `spate compile --browser` writes them, and headless Chromium to run page.html on them.
class BrowserSession {
 public:
  /// `chromium` or `chromium-browser`, from the PATH.
  static std::optional<std::filesystem::path> find_chromium();
  /// Chromium's console goes to standard error.
  static std::vector<std::string> command_to_open(const std::string& address, const std::filesystem::path& profile);

  /// Gives the names of the new reflection files. Throws an Error with the diagnostics.
  std::vector<std::string> compile(const std::vector<std::filesystem::path>& sources,
                                   const std::vector<std::string>& flags = {});
  void replace_wgsl(const std::string& reflection, std::string_view code) const;
  /// Throws an Error when the browser has no WebGPU.
  std::vector<BrowserResult> perform(const std::vector<BrowserJob>& jobs);

  /// Known after `perform`.
  uint32_t subgroup_size() const { return subgroup_size_; }

 private:
  ScratchFolder folder_;
  uint32_t subgroup_size_ = 0;
};

}  // namespace spate::test
