#include "spate/compiler/targets/spirv/vulkan_needs.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/targets/spirv/tools.hpp"
#include "spate/compiler/targets/spirv/writer.hpp"

namespace spate::targets::spirv {
namespace {

using spv::Capability;

/// From the Vulkan specification's table of capabilities.
struct Need {
  Capability capability;
  std::string_view feature;
  std::string_view property;
  std::string_view extension;
  uint32_t core_since = 0;  ///< The first Vulkan 1.x that needs no extension for it.
};

constexpr auto kNeeds = std::to_array<Need>({
    {Capability::Shader},
    {Capability::Float16, "shaderFloat16", "", "VK_KHR_shader_float16_int8", 2},
    {Capability::Int8, "shaderInt8", "", "VK_KHR_shader_float16_int8", 2},
    {Capability::Int16, "shaderInt16"},
    {Capability::Int64, "shaderInt64"},
    {Capability::StorageBuffer16BitAccess, "storageBuffer16BitAccess"},
    {Capability::StorageBuffer8BitAccess, "storageBuffer8BitAccess", "", "VK_KHR_8bit_storage", 2},
    {Capability::PhysicalStorageBufferAddresses, "bufferDeviceAddress", "", "VK_KHR_buffer_device_address", 2},
    {Capability::DotProduct, "shaderIntegerDotProduct", "", "VK_KHR_shader_integer_dot_product", 3},
    {Capability::DotProductInput4x8BitPacked},
    {Capability::SignedZeroInfNanPreserve, "", "shaderSignedZeroInfNanPreserveFloat32", "VK_KHR_shader_float_controls",
     2},
    // It comes only with the two modes for f16.
    {Capability::RoundingModeRTE, "", "shaderSignedZeroInfNanPreserveFloat16"},
    {Capability::RoundingModeRTE, "", "shaderRoundingModeRTEFloat16"},
    {Capability::GroupNonUniform, "computeFullSubgroups", "VK_SUBGROUP_FEATURE_BASIC_BIT",
     "VK_EXT_subgroup_size_control", 3},
    {Capability::GroupNonUniform, "subgroupSizeControl"},
    {Capability::GroupNonUniformArithmetic, "", "VK_SUBGROUP_FEATURE_ARITHMETIC_BIT"},
    {Capability::GroupNonUniformBallot, "", "VK_SUBGROUP_FEATURE_BALLOT_BIT"},
    {Capability::GroupNonUniformShuffle, "", "VK_SUBGROUP_FEATURE_SHUFFLE_BIT"},
});
constexpr Need kHalvesInSubgroups{{}, "shaderSubgroupExtendedTypes", "", "VK_KHR_shader_subgroup_extended_types", 2};

struct Declarations {
  std::set<Capability> capabilities;
  Groups workgroup_size{};
  bool halves_in_subgroups = false;
};

Declarations read_declarations(const Words& words) {
  constexpr size_t kHeaderWords = 5;
  Declarations found;
  std::set<Id> halves;
  for (size_t at = kHeaderWords; at < words.size(); at += words[at] >> spv::WordCountShift) {
    const auto op = static_cast<spv::Op>(words[at] & spv::OpCodeMask);
    const std::span<const uint32_t> operands = std::span(words).subspan(at + 1);
    if (op == spv::Op::OpCapability) found.capabilities.insert(static_cast<Capability>(operands[0]));
    if (op == spv::Op::OpExecutionMode && operands[1] == std::to_underlying(spv::ExecutionMode::LocalSize)) {
      found.workgroup_size = {operands[2], operands[3], operands[4]};
    }
    if ((op == spv::Op::OpTypeFloat && operands[1] == 16) ||
        (op == spv::Op::OpTypeVector && halves.contains(operands[1]))) {
      halves.insert(operands[0]);
    }
    if (op >= spv::Op::OpGroupNonUniformElect && op <= spv::Op::OpGroupNonUniformQuadSwap) {
      found.halves_in_subgroups |= halves.contains(operands[0]);
    }
  }
  return found;
}

void add_once(std::vector<std::string>& names, std::string_view name) {
  if (!name.empty() && !std::ranges::contains(names, name)) names.emplace_back(name);
}

}  // namespace

void add_vulkan_needs(KernelFile& file) {
  const Words words = words_of(file.program.code);
  const Declarations found = read_declarations(words);
  const uint32_t minor = minor_version_of(words);
  const uint32_t vulkan = minor == 0 ? 0 : minor <= 4 ? 1 : minor - 3;
  file.language_version = fmt::format("1.{}", minor);
  file.workgroup_size = found.workgroup_size;
  file.integer_dot = found.capabilities.contains(Capability::DotProduct);
  file.float_controls = found.capabilities.contains(Capability::SignedZeroInfNanPreserve);
  file.api = {.name = "vulkan", .version = fmt::format("1.{}", vulkan)};

  const auto add = [&](const Need& need) {
    add_once(file.api.features, need.feature);
    add_once(file.api.properties, need.property);
    if (vulkan < need.core_since) add_once(file.api.extensions, need.extension);
  };
  for (const Capability capability : found.capabilities) {
    if (!std::ranges::contains(kNeeds, capability, &Need::capability)) {
      bug("what SPIR-V's capability {} needs of Vulkan is not known", std::to_underlying(capability));
    }
    for (const Need& need : kNeeds) {
      if (need.capability == capability) add(need);
    }
  }
  if (found.halves_in_subgroups) add(kHalvesInSubgroups);
  // The second depends on the first.
  if (minor == 4) {
    add_once(file.api.extensions, "VK_KHR_shader_float_controls");
    add_once(file.api.extensions, "VK_KHR_spirv_1_4");
  }
}

}  // namespace spate::targets::spirv
