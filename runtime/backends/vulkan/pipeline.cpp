#include "spate/runtime/backends/vulkan/pipeline.hpp"

#include <algorithm>
#include <cstring>

#include "spate/compiler/base/fail.hpp"

namespace spate::backends::vulkan {
namespace {

constexpr uint32_t kSpirvMagic = 0x07230203;

/// The size that the kernel needs, or else the device's own unless that would make too many subgroups.
uint32_t subgroup_size_for(const Context& context, const KernelInfo& kernel, const Requirements& needs) {
  if (!context.controls_subgroup_size) return context.adapter.properties11.subgroupSize;
  const VkPhysicalDeviceVulkan13Properties& limits = context.adapter.properties13;
  if (needs.subgroup_size != 0) return std::clamp(needs.subgroup_size, limits.minSubgroupSize, limits.maxSubgroupSize);
  const uint32_t invocations = kernel.workgroup_size[0] * kernel.workgroup_size[1] * kernel.workgroup_size[2];
  const uint32_t usual = context.adapter.properties11.subgroupSize;
  return invocations / usual > limits.maxComputeWorkgroupSubgroups ? limits.maxSubgroupSize : usual;
}

std::vector<uint32_t> words_of(const std::string& code) {
  std::vector<uint32_t> words(code.size() / sizeof(uint32_t));
  if (!words.empty()) std::memcpy(words.data(), code.data(), words.size() * sizeof(uint32_t));
  if (words.empty() || words[0] != kSpirvMagic) fail("its code for Vulkan is not SPIR-V");
  return words;
}

}  // namespace

VkDescriptorType descriptor_type(const Binding& binding) {
  return binding.kind == BindingKind::Arguments ? VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER : VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
}

Pipeline::Pipeline(const Context& context, const KernelInfo& kernel, const Program& program)
    : hal::Pipeline(program),
      push_bytes_(static_cast<uint32_t>(hal::round_up(std::min(program.inline_bytes, program.argument_bytes), 4))) {
  const DeviceApi& api = context.api;
  create_layout(context);

  const std::vector<uint32_t> words = words_of(program.code);
  context.enabled.check_code(words);
  Cleanup temporary;
  VkPipelineShaderStageCreateInfo stage{.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                        .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                                        .pName = program.entry_point.c_str()};
  stage.module = context.create(api.vkCreateShaderModule, api.vkDestroyShaderModule,
                                {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                 .codeSize = words.size() * sizeof(uint32_t),
                                 .pCode = words.data()},
                                temporary);

  // Left alone, a driver may run subgroups of another size than it reports, or partly empty ones.
  const uint32_t size = subgroup_size_for(context, kernel, program.requirements);
  VkPipelineShaderStageRequiredSubgroupSizeCreateInfo required{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO,
      .requiredSubgroupSize = size};
  if (program.requirements.features.has(Feature::Subgroups)) {
    const uint64_t most = uint64_t{size} * context.adapter.properties13.maxComputeWorkgroupSubgroups;
    const auto [x, y, z] = kernel.workgroup_size;
    if (context.controls_subgroup_size && uint64_t{x} * y * z <= most) stage.pNext = &required;
    if (context.enabled.full_subgroups && x % size == 0)
      stage.flags = VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT;
  }

  const VkComputePipelineCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO, .stage = stage, .layout = layout_};
  cleanup_.add([&context, this] { context.api.vkDestroyPipeline(context.device, handle_, nullptr); });
  check(api.vkCreateComputePipelines(context.device, VK_NULL_HANDLE, 1, &info, nullptr, &handle_),
        "vkCreateComputePipelines");
}

void Pipeline::create_layout(const Context& context) {
  const DeviceApi& api = context.api;
  std::vector<VkDescriptorSetLayoutBinding> bindings;
  for (const Binding& binding : program().bindings) {
    bindings.push_back({binding.slot, descriptor_type(binding), 1, VK_SHADER_STAGE_COMPUTE_BIT, nullptr});
  }
  if (!bindings.empty()) {
    set_layout_ = context.create(api.vkCreateDescriptorSetLayout, api.vkDestroyDescriptorSetLayout,
                                 {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                  .bindingCount = static_cast<uint32_t>(bindings.size()),
                                  .pBindings = bindings.data()},
                                 cleanup_);
  }
  const VkPushConstantRange push{.stageFlags = VK_SHADER_STAGE_COMPUTE_BIT, .size = push_bytes_};
  layout_ = context.create(api.vkCreatePipelineLayout, api.vkDestroyPipelineLayout,
                           {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                            .setLayoutCount = bindings.empty() ? 0U : 1U,
                            .pSetLayouts = &set_layout_,
                            .pushConstantRangeCount = push_bytes_ == 0 ? 0U : 1U,
                            .pPushConstantRanges = &push},
                           cleanup_);
}

}  // namespace spate::backends::vulkan
