#pragma once

#include <string>
#include <string_view>

#include "spate/compiler/package/package.hpp"

// C++ for programs that embed kernels. See docs/embedding.md.
namespace spate::codegen {

struct HeaderOptions {
  std::string name_space = "kernels";  ///< Passes is_cpp_namespace.
  bool declare_package = false;        ///< Declares the function that `embedding_source` defines.
};

/// A typed launcher for each operation, whose variants have the same parameters by name and kind. It depends only on
/// the kernels' interfaces, so a change to their code leaves it as it was.
std::string launcher_header(const Package& package, const HeaderOptions& options);

/// Defines `spate::Package name_space::package()`, which decodes these bytes.
std::string embedding_source(std::string_view package_bytes, const std::string& name_space);

}  // namespace spate::codegen
