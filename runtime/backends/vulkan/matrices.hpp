#pragma once

#include "spate/runtime/backends/vulkan/driver.hpp"
#include "spate/runtime/backends/vulkan/features.hpp"

namespace spate::backends::vulkan {

/// Whether its cooperative matrices, if it has any, are known to be slower than plain code.
bool has_slow_matrices(const Adapter& adapter);

MatrixSupport matrix_support(const Instance& instance, const Adapter& adapter, const EnabledFeatures& enabled);

/// The features of the extensions for matrix units. It points into itself, so it stays where it is made.
class MatrixFeatures {
 public:
  /// Joins a chain of features, after `last`, with those whose extensions the adapter has.
  MatrixFeatures(const Adapter& adapter, VkPhysicalDeviceVulkan13Features& last);
  MatrixFeatures(const MatrixFeatures&) = delete;
  MatrixFeatures& operator=(const MatrixFeatures&) = delete;
  ~MatrixFeatures() = default;

  const std::vector<const char*>& extensions() const { return extensions_; }
  /// Once the driver has filled in the chain; it costs speed.
  void turn_off_robustness() { subgroup_.cooperativeMatrixRobustBufferAccess = VK_FALSE; }

 private:
  std::vector<const char*> extensions_;
  VkPhysicalDeviceCooperativeMatrixFeaturesKHR subgroup_{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_KHR};
  VkPhysicalDeviceCooperativeMatrix2FeaturesNV workgroup_{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_2_FEATURES_NV};
  VkPhysicalDeviceShaderBfloat16FeaturesKHR bf16_{.sType =
                                                      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_BFLOAT16_FEATURES_KHR};
};

}  // namespace spate::backends::vulkan
