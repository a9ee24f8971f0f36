#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "spate/compiler/package/kernel_files.hpp"

// JSON for other hosts and tools. See docs/formats.md.
namespace spate::codegen {

inline constexpr std::string_view kReflectionFormat = "spate-reflection";
inline constexpr uint32_t kReflectionVersion = 1;

/// All that a host needs to launch each of the kernel's files.
std::string reflection_json(const KernelFiles& kernel);

/// An array with each kernel's attributes, parameters and grid.
std::string listing_json(std::span<const KernelInfo> kernels);

}  // namespace spate::codegen
