#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "spate/runtime/core/kernel.hpp"

namespace spate::test {

// These compile to all three targets. A fault throws an Error that holds the diagnostics.

std::vector<Kernel> compile_file(const std::filesystem::path& path);
/// `name` gives the language, as in "test.slang".
std::vector<Kernel> compile_text(const std::string& name, std::string text);
/// The one kernel of a Splash source.
Kernel compile_splash(std::string text);

/// By id or kernel_name. Throws an Error when there is none.
Kernel find_kernel(std::span<const Kernel> kernels, std::string_view name);

}  // namespace spate::test
