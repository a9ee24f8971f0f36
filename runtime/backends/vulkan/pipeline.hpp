#pragma once

#include "spate/runtime/backends/vulkan/context.hpp"

namespace spate::backends::vulkan {

VkDescriptorType descriptor_type(const Binding& binding);

class Pipeline final : public hal::Pipeline {
 public:
  Pipeline(const Context& context, const KernelInfo& kernel, const Program& program);

  VkPipeline handle() const { return handle_; }
  VkPipelineLayout layout() const { return layout_; }
  VkDescriptorSetLayout set_layout() const { return set_layout_; }
  uint32_t push_bytes() const { return push_bytes_; }

 private:
  void create_layout(const Context& context);

  Cleanup cleanup_;
  uint32_t push_bytes_;
  VkDescriptorSetLayout set_layout_ = VK_NULL_HANDLE;
  VkPipelineLayout layout_ = VK_NULL_HANDLE;
  VkPipeline handle_ = VK_NULL_HANDLE;
};

}  // namespace spate::backends::vulkan
