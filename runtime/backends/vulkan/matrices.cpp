#include "spate/runtime/backends/vulkan/matrices.hpp"

#include <algorithm>
#include <optional>

#include "spate/compiler/package/workgroup_matrices.hpp"

namespace spate::backends::vulkan {
namespace {

std::optional<Scalar> scalar_of(VkComponentTypeKHR type) {
  switch (type) {
    case VK_COMPONENT_TYPE_FLOAT16_KHR: return Scalar::F16;
    case VK_COMPONENT_TYPE_BFLOAT16_KHR: return Scalar::BF16;
    case VK_COMPONENT_TYPE_FLOAT32_KHR: return Scalar::F32;
    case VK_COMPONENT_TYPE_SINT8_KHR:
    case VK_COMPONENT_TYPE_UINT8_KHR: return Scalar::U8;
    case VK_COMPONENT_TYPE_SINT32_KHR: return Scalar::I32;
    case VK_COMPONENT_TYPE_UINT32_KHR: return Scalar::U32;
    default: return std::nullopt;
  }
}

/// Of either extension's record of a product; none when Spate has no such product.
template <typename Product>
std::optional<MatrixShape> shape_of(const Product& product, uint32_t m, uint32_t n, uint32_t k) {
  const std::optional<Scalar> input = scalar_of(product.AType);
  const std::optional<Scalar> accumulator = scalar_of(product.CType);
  if (!input || !accumulator || input != scalar_of(product.BType)) return std::nullopt;
  if (product.CType != product.ResultType || product.saturatingAccumulation) return std::nullopt;
  return MatrixShape{.m = m,
                     .n = n,
                     .k = k,
                     .input = *input,
                     .accumulator = *accumulator,
                     .a_signed = product.AType == VK_COMPONENT_TYPE_SINT8_KHR,
                     .b_signed = product.BType == VK_COMPONENT_TYPE_SINT8_KHR};
}

template <typename Product>
std::vector<Product> list_products(const Instance& instance, const Adapter& adapter, const char* call,
                                   VkStructureType type) {
  const auto list = reinterpret_cast<VkResult (*)(VkPhysicalDevice, uint32_t*, Product*)>(
      instance.api().vkGetInstanceProcAddr(instance.handle(), call));
  uint32_t count = 0;
  if (list != nullptr) check(list(adapter.handle, &count, nullptr), call);
  std::vector<Product> products(count, {.sType = type});
  if (count != 0) check(list(adapter.handle, &count, products.data()), call);
  products.resize(count);
  return products;
}

std::vector<MatrixShape> subgroup_shapes(const Instance& instance, const Adapter& adapter, bool has_bf16) {
  std::vector<MatrixShape> shapes;
  for (const auto& product : list_products<VkCooperativeMatrixPropertiesKHR>(
           instance, adapter, "vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR",
           VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_PROPERTIES_KHR)) {
    const std::optional<MatrixShape> shape = shape_of(product, product.MSize, product.NSize, product.KSize);
    if (!shape || product.scope != VK_SCOPE_SUBGROUP_KHR) continue;
    if (has_bf16 || shape->input != Scalar::BF16) shapes.push_back(*shape);
  }
  return shapes;
}

bool has_workgroup_matrices(const Instance& instance, const Adapter& adapter, const std::vector<MatrixShape>& shapes) {
  namespace promised = workgroup_matrices;
  const auto limits = instance.properties<VkPhysicalDeviceCooperativeMatrix2PropertiesNV>(
      adapter, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_2_PROPERTIES_NV);
  if (limits.cooperativeMatrixFlexibleDimensionsMaxDimension < promised::kLongestSide ||
      limits.cooperativeMatrixWorkgroupScopeReservedSharedMemory > promised::kReservedBytes) {
    return false;
  }

  const auto products = list_products<VkCooperativeMatrixFlexibleDimensionsPropertiesNV>(
      instance, adapter, "vkGetPhysicalDeviceCooperativeMatrixFlexibleDimensionsPropertiesNV",
      VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_FLEXIBLE_DIMENSIONS_PROPERTIES_NV);
  const auto offers = [&](const MatrixShape& types, const promised::Grain& grain) {
    return std::ranges::any_of(products, [&](const auto& product) {
      const auto least = shape_of(product, product.MGranularity, product.NGranularity, product.KGranularity);
      return least && product.scope == VK_SCOPE_WORKGROUP_KHR && product.workgroupInvocations == grain.invocations &&
             least->input == types.input && least->accumulator == types.accumulator && grain.m % least->m == 0 &&
             grain.n % least->n == 0 && grain.k % least->k == 0;
    });
  };
  return std::ranges::all_of(shapes, [&](const MatrixShape& shape) {
    return bytes_of(shape.input) != 2 ||
           std::ranges::all_of(promised::kGrains, [&](const promised::Grain& grain) { return offers(shape, grain); });
  });
}

}  // namespace

bool has_slow_matrices(const Adapter& adapter) {
  switch (adapter.properties12.driverID) {
    // These imitate the units on chips from before RDNA 3, which also brought dot products of mixed signs.
    case VK_DRIVER_ID_AMD_PROPRIETARY:
    case VK_DRIVER_ID_AMD_OPEN_SOURCE:
      return !adapter.properties13.integerDotProduct4x8BitPackedMixedSignednessAccelerated;
    // Before Xe2, whose narrowest subgroup is 16.
    case VK_DRIVER_ID_INTEL_PROPRIETARY_WINDOWS:
    case VK_DRIVER_ID_INTEL_OPEN_SOURCE_MESA: return adapter.properties13.minSubgroupSize < 16;
    default: return adapter.is_software();
  }
}

MatrixFeatures::MatrixFeatures(const Adapter& adapter, VkPhysicalDeviceVulkan13Features& last) {
  void** end = &last.pNext;
  const auto join = [&](const char* extension, auto& features) {
    if (!adapter.has_extension(extension)) return false;
    extensions_.push_back(extension);
    *std::exchange(end, &features.pNext) = &features;
    return true;
  };
  if (!join(VK_KHR_COOPERATIVE_MATRIX_EXTENSION_NAME, subgroup_)) return;
  join(VK_NV_COOPERATIVE_MATRIX_2_EXTENSION_NAME, workgroup_);
  join(VK_KHR_SHADER_BFLOAT16_EXTENSION_NAME, bf16_);
}

MatrixSupport matrix_support(const Instance& instance, const Adapter& adapter, const EnabledFeatures& enabled) {
  if (!enabled.subgroup_matrices) return {};
  std::vector<MatrixShape> shapes = subgroup_shapes(instance, adapter, enabled.bf16_matrices);
  if (shapes.empty()) return {};
  const bool second_level = enabled.workgroup_matrices && has_workgroup_matrices(instance, adapter, shapes);
  return {.units = second_level ? MatrixUnits::CooperativeMatrix2 : MatrixUnits::CooperativeMatrix,
          .subgroup_size = adapter.properties11.subgroupSize,
          .shapes = std::move(shapes)};
}

}  // namespace spate::backends::vulkan
