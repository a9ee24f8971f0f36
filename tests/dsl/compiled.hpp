#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "spate/dsl/lower/compile.hpp"

namespace spate::test {

/// One run of the front end.
struct Compiled {
  Compiled(const std::string& path, std::string text, const dsl::Options& options = {});

  std::vector<std::string> ids() const;
  /// The IR of every sound kernel.
  std::string ir() const;

  std::shared_ptr<Sources> sources = std::make_shared<Sources>();
  Diagnostics diagnostics;
  std::vector<ir::ValidModule> kernels;
};

/// The Splash files directly in a folder of the checkout, in order of name.
std::vector<std::filesystem::path> splash_files(std::string_view folder);

std::string replaced(std::string text, std::string_view from, std::string_view to);

}  // namespace spate::test
