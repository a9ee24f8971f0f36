#pragma once

#include <array>
#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "vulkan_device.hpp"

// Somebody else's engine: it knows a kernel only by its SPIR-V and its JSON, and follows docs/formats.md.
namespace spate::test {

using Bytes = std::vector<std::byte>;

struct HostView {
  size_t buffer = 0;
  size_t offset = 0;
};

struct HostLaunch {
  std::vector<Bytes> buffers;
  std::map<std::string, HostView> views;
  std::map<std::string, Bytes> uniforms;
  std::optional<std::array<uint32_t, 3>> groups;  ///< With none, the reflection's grid.
};

/// `target` is an entry of the reflection's `targets`. Gives the buffers afterwards, or none if the guard doesn't hold.
/// Throws an Error that holds what the validation layer said.
std::optional<std::vector<Bytes>> launch_on_vulkan(const Json& reflection, const Json& target, const std::string& spirv,
                                                   const HostLaunch& launch);

}  // namespace spate::test
