#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "spate/compiler/base/diagnostics.hpp"

namespace spate::driver {

enum class Language : uint8_t { Splash, Slang, Spirv, Cuda };

/// By the extension. Throws an Error for any other kind of file.
Language language_of(const std::string& path);

struct FoundSources {
  std::vector<std::string> files;
  std::vector<std::string> folders;  ///< Those that were listed.
};

/// Replaces each folder by the sources under it, sorted, and keeps each file once. Inside a folder it passes over
/// hidden entries and the outputs of `spate compile`.
FoundSources find_sources(const std::vector<std::string>& paths, Diagnostics& diagnostics);

}  // namespace spate::driver
