#pragma once

#include <cstdint>
#include <span>

#include <vulkan/vulkan_core.h>

namespace spate::backends::vulkan {

/// Those of a device's enabled features that matter to kernels.
struct EnabledFeatures {
  /// Each may stand in the structure of its Vulkan version, or in the one that its extension had.
  static EnabledFeatures of(const VkDeviceCreateInfo& info);

  /// Throws an Error that names a feature which the SPIR-V needs, and which isn't enabled.
  void check_code(std::span<const uint32_t> words) const;

  bool float16 = false;
  bool int8 = false;
  bool int16 = false;
  bool int64 = false;
  bool storage8 = false;
  bool storage16 = false;
  bool device_addresses = false;
  bool dot_products = false;
  bool subgroup_size_control = false;
  bool full_subgroups = false;
  bool subgroup_extended_types = false;
  bool subgroup_matrices = false;   ///< With the memory model that they need.
  bool workgroup_matrices = false;  ///< With every part of that extension which kernels use.
  bool bf16_matrices = false;
  bool sparse_buffers = false;
};

}  // namespace spate::backends::vulkan
