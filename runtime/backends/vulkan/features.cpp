#include "spate/runtime/backends/vulkan/features.hpp"

#include <set>

#include <spirv/unified1/spirv.hpp11>

#include "spate/compiler/base/fail.hpp"

namespace spate::backends::vulkan {
namespace {

/// All false when the chain has no such structure.
template <typename Structure>
Structure chained(const VkDeviceCreateInfo& info, VkStructureType type) {
  for (const auto* link = static_cast<const VkBaseInStructure*>(info.pNext); link != nullptr; link = link->pNext) {
    if (link->sType == type) return *reinterpret_cast<const Structure*>(link);
  }
  return {};
}

void expect_enabled(bool enabled, std::string_view feature) {
  if (!enabled) fail("it needs the Vulkan feature {}, which the device was made without", feature);
}

void check_capability(const EnabledFeatures& enabled, spv::Capability capability) {
  switch (capability) {
    case spv::Capability::Int8: expect_enabled(enabled.int8, "shaderInt8"); break;
    case spv::Capability::Int16: expect_enabled(enabled.int16, "shaderInt16"); break;
    case spv::Capability::Float16: expect_enabled(enabled.float16, "shaderFloat16"); break;
    case spv::Capability::DotProduct: expect_enabled(enabled.dot_products, "shaderIntegerDotProduct"); break;
    default: break;  // A kernel's requirements tell of the others.
  }
}

}  // namespace

EnabledFeatures EnabledFeatures::of(const VkDeviceCreateInfo& info) {
#define SPATE_CHAINED(structure, type) \
  chained<VkPhysicalDevice##structure>(info, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##type)
  const VkPhysicalDeviceFeatures v10 =
      info.pEnabledFeatures != nullptr ? *info.pEnabledFeatures : SPATE_CHAINED(Features2, FEATURES_2).features;
  const auto v11 = SPATE_CHAINED(Vulkan11Features, VULKAN_1_1_FEATURES);
  const auto v12 = SPATE_CHAINED(Vulkan12Features, VULKAN_1_2_FEATURES);
  const auto v13 = SPATE_CHAINED(Vulkan13Features, VULKAN_1_3_FEATURES);
  const auto narrow = SPATE_CHAINED(ShaderFloat16Int8Features, SHADER_FLOAT16_INT8_FEATURES);
  const auto bytes = SPATE_CHAINED(8BitStorageFeatures, 8BIT_STORAGE_FEATURES);
  const auto halves = SPATE_CHAINED(16BitStorageFeatures, 16BIT_STORAGE_FEATURES);
  const auto addresses = SPATE_CHAINED(BufferDeviceAddressFeatures, BUFFER_DEVICE_ADDRESS_FEATURES);
  const auto dots = SPATE_CHAINED(ShaderIntegerDotProductFeatures, SHADER_INTEGER_DOT_PRODUCT_FEATURES);
  const auto sizes = SPATE_CHAINED(SubgroupSizeControlFeatures, SUBGROUP_SIZE_CONTROL_FEATURES);
  const auto types = SPATE_CHAINED(ShaderSubgroupExtendedTypesFeatures, SHADER_SUBGROUP_EXTENDED_TYPES_FEATURES);
  const auto model = SPATE_CHAINED(VulkanMemoryModelFeatures, VULKAN_MEMORY_MODEL_FEATURES);
  const auto matrices = SPATE_CHAINED(CooperativeMatrixFeaturesKHR, COOPERATIVE_MATRIX_FEATURES_KHR);
  const auto tiles = SPATE_CHAINED(CooperativeMatrix2FeaturesNV, COOPERATIVE_MATRIX_2_FEATURES_NV);
  const auto bf16 = SPATE_CHAINED(ShaderBfloat16FeaturesKHR, SHADER_BFLOAT16_FEATURES_KHR);
#undef SPATE_CHAINED

  const bool memory_model = (v12.vulkanMemoryModel && v12.vulkanMemoryModelDeviceScope) ||
                            (model.vulkanMemoryModel && model.vulkanMemoryModelDeviceScope);
  return {
      .float16 = v12.shaderFloat16 || narrow.shaderFloat16,
      .int8 = v12.shaderInt8 || narrow.shaderInt8,
      .int16 = v10.shaderInt16 != VK_FALSE,
      .int64 = v10.shaderInt64 != VK_FALSE,
      .storage8 = v12.storageBuffer8BitAccess || bytes.storageBuffer8BitAccess,
      .storage16 = v11.storageBuffer16BitAccess || halves.storageBuffer16BitAccess,
      .device_addresses = v12.bufferDeviceAddress || addresses.bufferDeviceAddress,
      .dot_products = v13.shaderIntegerDotProduct || dots.shaderIntegerDotProduct,
      .subgroup_size_control = v13.subgroupSizeControl || sizes.subgroupSizeControl,
      .full_subgroups = v13.computeFullSubgroups || sizes.computeFullSubgroups,
      .subgroup_extended_types = v12.shaderSubgroupExtendedTypes || types.shaderSubgroupExtendedTypes,
      .subgroup_matrices = matrices.cooperativeMatrix && memory_model,
      .workgroup_matrices = tiles.cooperativeMatrixWorkgroupScope && tiles.cooperativeMatrixFlexibleDimensions &&
                            tiles.cooperativeMatrixReductions && tiles.cooperativeMatrixConversions &&
                            tiles.cooperativeMatrixPerElementOperations && tiles.cooperativeMatrixTensorAddressing,
      .bf16_matrices = bf16.shaderBFloat16Type && bf16.shaderBFloat16CooperativeMatrix,
      .sparse_buffers = v10.sparseBinding && v10.sparseResidencyBuffer,
  };
}

void EnabledFeatures::check_code(std::span<const uint32_t> words) const {
  using enum spv::Op;
  constexpr size_t kHeaderWords = 5;
  std::set<uint32_t> extended_types;
  for (size_t at = kHeaderWords, length = 0; at < words.size(); at += length) {
    length = words[at] >> spv::WordCountShift;
    if (length == 0 || length > words.size() - at) fail("its SPIR-V is damaged");
    const auto op = static_cast<spv::Op>(words[at] & spv::OpCodeMask);
    const uint32_t first = length > 1 ? words[at + 1] : 0;
    const uint32_t second = length > 2 ? words[at + 2] : 0;

    if (op == OpCapability) check_capability(*this, static_cast<spv::Capability>(first));
    if ((op == OpTypeInt || op == OpTypeFloat) && second != 32) extended_types.insert(first);
    if (op == OpTypeVector && extended_types.contains(second)) extended_types.insert(first);
    if (op >= OpGroupNonUniformElect && op <= OpGroupNonUniformQuadSwap && extended_types.contains(first)) {
      expect_enabled(subgroup_extended_types, "shaderSubgroupExtendedTypes");
    }
  }
}

}  // namespace spate::backends::vulkan
