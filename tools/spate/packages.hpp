#pragma once

#include <filesystem>
#include <string>

#include "spate/compiler/base/file.hpp"
#include "spate/compiler/package/package.hpp"

namespace spate::cli {

inline bool is_package(const std::string& path) {
  std::error_code ignored;
  return path.ends_with(".spate") && !std::filesystem::is_directory(path, ignored);
}

inline Package read_package(const std::string& path) { return decode_package(read_file(path), path); }

}  // namespace spate::cli
