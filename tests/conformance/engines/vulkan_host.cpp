#include "vulkan_host.hpp"

#include <algorithm>
#include <cstring>
#include <functional>

#include "spate/compiler/base/fail.hpp"

namespace spate::test {
namespace {

/// No device asks more of a binding's start.
constexpr size_t kBindingAlignment = 256;

/// Only what the tests' formulas hold.
std::vector<int64_t> evaluate_formula(const Json& steps, const HostLaunch& launch) {
  static const std::map<std::string, std::function<int64_t(int64_t, int64_t)>> kOperations{
      {"add", std::plus()},       {"subtract", std::minus()},    {"multiply", std::multiplies()},
      {"divide", std::divides()}, {"remainder", std::modulus()}, {"equal", std::equal_to()}};
  std::vector<int64_t> values;
  for (const Json& step : steps) {
    if (step.at("op") == "constant") {
      values.push_back(step.at("value"));
    } else if (step.at("op") == "uniform") {
      uint32_t word = 0;
      std::memcpy(&word, &launch.uniforms.at(step.at("parameter")).at(4 * step.at("component").get<size_t>()), 4);
      values.push_back(word);
    } else {
      const Json& operands = step.at("operands");
      values.push_back(kOperations.at(step.at("op"))(values.at(operands[0]), values.at(operands[1])));
    }
  }
  return values;
}

class RawDispatch {
 public:
  RawDispatch(const Json& target, const HostLaunch& launch, std::array<uint32_t, 3> groups)
      : device_(VulkanDevice::for_api(target.at("api"))), target_(target), launch_(launch), groups_(groups) {
    for (const Bytes& bytes : launch.buffers) buffers_.push_back(upload(bytes));
  }

  std::vector<Bytes> run(const std::string& spirv) {
    const Bytes block = argument_block();
    const auto pushed = std::span(block).first(target_.at("arguments").at("inline_bytes"));
    create_layout(static_cast<uint32_t>(pushed.size()));
    VkPipeline pipeline = create_pipeline(spirv);
    VkDescriptorSet set = bind(std::span(block).subspan(pushed.size()));
    stop_at_complaints();
    submit(pipeline, set, pushed);
    stop_at_complaints();
    std::vector<Bytes> results;
    results.reserve(buffers_.size());
    for (const Mapped& buffer : buffers_) results.emplace_back(std::from_range, buffer.bytes);
    return results;
  }

 private:
  struct Mapped {
    VkBuffer handle = VK_NULL_HANDLE;
    std::span<std::byte> bytes;
  };

  void stop_at_complaints() {
    if (const std::string complaints = device_.take_complaints(); !complaints.empty()) fail("{}", complaints);
  }

  template <typename Info, typename Handle>
  Handle create(VkResult (*make)(VkDevice, const Info*, const VkAllocationCallbacks*, Handle*),
                void (*destroy)(VkDevice, Handle, const VkAllocationCallbacks*), const Info& info) {
    Handle handle{};
    check_vulkan(make(device_.handle, &info, nullptr, &handle));
    cleanup_.add([=, this] { destroy(device_.handle, handle, nullptr); });
    return handle;
  }

  Mapped upload(std::span<const std::byte> content) {
    const bool addressed = device_.get_address != nullptr;
    const VkBufferUsageFlags usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |
                                     (addressed ? VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT : 0);
    VkBuffer buffer =
        create(VULKAN(device_, vkCreateBuffer), VULKAN(device_, vkDestroyBuffer),
               {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = (content.size() + 3) / 4 * 4, .usage = usage});
    VkMemoryRequirements needs{};
    VULKAN(device_, vkGetBufferMemoryRequirements)(device_.handle, buffer, &needs);
    const VkMemoryAllocateFlagsInfo flags{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                          .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
    VkDeviceMemory memory = create(VULKAN(device_, vkAllocateMemory), VULKAN(device_, vkFreeMemory),
                                   {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                    .pNext = addressed ? &flags : nullptr,
                                    .allocationSize = needs.size,
                                    .memoryTypeIndex = device_.host_visible_memory(needs.memoryTypeBits)});
    check_vulkan(VULKAN(device_, vkBindBufferMemory)(device_.handle, buffer, memory, 0));
    void* mapped = nullptr;
    check_vulkan(VULKAN(device_, vkMapMemory)(device_.handle, memory, 0, VK_WHOLE_SIZE, 0, &mapped));
    std::memcpy(mapped, content.data(), content.size());
    return {buffer, {static_cast<std::byte*>(mapped), content.size()}};
  }

  /// Where the binding that holds a parameter starts.
  HostView binding_of(const Json& parameter) const {
    for (const Json& binding : target_.at("bindings")) {
      if (!std::ranges::contains(binding.at("parameters"), parameter)) continue;
      HostView start = launch_.views.at(parameter);
      for (const Json& other : binding.at("parameters"))
        start.offset = std::min(start.offset, launch_.views.at(other).offset);
      return {start.buffer, start.offset / kBindingAlignment * kBindingAlignment};
    }
    fail("no binding holds {}", parameter.dump());
  }

  Bytes argument_block() const {
    Bytes block(target_.at("arguments").at("bytes").get<size_t>());
    for (const Json& field : target_.at("arguments").at("fields")) {
      const auto write = [&](const void* value, size_t size) {
        if (size > field.at("size") || field.at("offset").get<size_t>() + size > block.size())
          fail("no room at {}", field.dump());
        std::memcpy(&block[field.at("offset")], value, size);
      };
      const std::string kind = field.at("kind");
      if (kind == "uniform") {
        const Bytes& value = launch_.uniforms.at(field.at("parameter"));
        write(value.data(), value.size());
      } else if (kind == "address") {
        const HostView& view = launch_.views.at(field.at("parameter"));
        const VkBufferDeviceAddressInfo info{.sType = VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO,
                                             .buffer = buffers_[view.buffer].handle};
        const uint64_t address = device_.get_address(device_.handle, &info) + view.offset;
        write(&address, sizeof address);
      } else if (kind == "element_offset") {
        const size_t bytes = launch_.views.at(field.at("parameter")).offset - binding_of(field.at("parameter")).offset;
        const auto units = static_cast<uint32_t>(bytes / field.at("unit").get<size_t>());
        write(&units, sizeof units);
      } else if (kind == "group_count") {
        write(groups_.data(), sizeof groups_);
      } else if (kind != "zero") {
        fail("a field of kind {}", kind);
      }
    }
    return block;
  }

  static VkDescriptorType type_of(const Json& binding) {
    return binding.at("kind") == "arguments" ? VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER : VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
  }

  void create_layout(uint32_t pushed_bytes) {
    std::vector<VkDescriptorSetLayoutBinding> slots;
    for (const Json& binding : target_.at("bindings")) {
      slots.push_back({binding.at("binding"), type_of(binding), 1, VK_SHADER_STAGE_COMPUTE_BIT, nullptr});
    }
    set_layout_ = create(VULKAN(device_, vkCreateDescriptorSetLayout), VULKAN(device_, vkDestroyDescriptorSetLayout),
                         {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                          .bindingCount = static_cast<uint32_t>(slots.size()),
                          .pBindings = slots.data()});
    const VkPushConstantRange range{VK_SHADER_STAGE_COMPUTE_BIT, 0, pushed_bytes};
    layout_ = create(VULKAN(device_, vkCreatePipelineLayout), VULKAN(device_, vkDestroyPipelineLayout),
                     {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                      .setLayoutCount = 1,
                      .pSetLayouts = &set_layout_,
                      .pushConstantRangeCount = pushed_bytes > 0 ? 1U : 0U,
                      .pPushConstantRanges = &range});
  }

  VkPipeline create_pipeline(const std::string& spirv) {
    std::vector<uint32_t> words(spirv.size() / 4);
    std::memcpy(words.data(), spirv.data(), 4 * words.size());
    const std::string entry_point = target_.at("entry_point");
    VkPipelineShaderStageCreateInfo stage{
        .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
        .stage = VK_SHADER_STAGE_COMPUTE_BIT,
        .module = create(
            VULKAN(device_, vkCreateShaderModule), VULKAN(device_, vkDestroyShaderModule),
            {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, .codeSize = spirv.size(), .pCode = words.data()}),
        .pName = entry_point.c_str()};
    stop_at_complaints();
    const VkPipelineShaderStageRequiredSubgroupSizeCreateInfo size{
        .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO,
        .requiredSubgroupSize = VulkanDevice::subgroup_size()};
    if (std::ranges::contains(target_.at("requirements").at("features"), "subgroups")) {
      stage.pNext = &size;
      if (target_.at("workgroup_size")[0].get<uint32_t>() % size.requiredSubgroupSize == 0) {
        stage.flags = VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT;
      }
    }
    const VkComputePipelineCreateInfo info{
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO, .stage = stage, .layout = layout_};
    VkPipeline pipeline = VK_NULL_HANDLE;
    check_vulkan(
        VULKAN(device_, vkCreateComputePipelines)(device_.handle, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline));
    cleanup_.add([this, pipeline] { VULKAN(device_, vkDestroyPipeline)(device_.handle, pipeline, nullptr); });
    return pipeline;
  }

  VkDescriptorSet bind(std::span<const std::byte> spilled_arguments) {
    const std::array<VkDescriptorPoolSize, 2> sizes{
        {{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 64}, {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, 1}}};
    const VkDescriptorSetAllocateInfo info{
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
        .descriptorPool = create(VULKAN(device_, vkCreateDescriptorPool), VULKAN(device_, vkDestroyDescriptorPool),
                                 {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                  .maxSets = 1,
                                  .poolSizeCount = 2,
                                  .pPoolSizes = sizes.data()}),
        .descriptorSetCount = 1,
        .pSetLayouts = &set_layout_};
    VkDescriptorSet set = VK_NULL_HANDLE;
    check_vulkan(VULKAN(device_, vkAllocateDescriptorSets)(device_.handle, &info, &set));
    for (const Json& binding : target_.at("bindings")) {
      VkDescriptorBufferInfo range{.range = VK_WHOLE_SIZE};
      if (binding.at("kind") == "arguments") {
        range.buffer = upload(spilled_arguments).handle;
      } else {
        const HostView start = binding_of(binding.at("parameters")[0]);
        range.buffer = buffers_[start.buffer].handle;
        range.offset = start.offset;
      }
      const VkWriteDescriptorSet write{.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                       .dstSet = set,
                                       .dstBinding = binding.at("binding"),
                                       .descriptorCount = 1,
                                       .descriptorType = type_of(binding),
                                       .pBufferInfo = &range};
      VULKAN(device_, vkUpdateDescriptorSets)(device_.handle, 1, &write, 0, nullptr);
    }
    return set;
  }

  void submit(VkPipeline pipeline, VkDescriptorSet set, std::span<const std::byte> pushed) {
    const VkCommandBufferAllocateInfo info{
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
        .commandPool =
            create(VULKAN(device_, vkCreateCommandPool), VULKAN(device_, vkDestroyCommandPool),
                   {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, .queueFamilyIndex = device_.queue_family}),
        .commandBufferCount = 1};
    VkCommandBuffer commands = VK_NULL_HANDLE;
    check_vulkan(VULKAN(device_, vkAllocateCommandBuffers)(device_.handle, &info, &commands));
    const VkCommandBufferBeginInfo begin{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    check_vulkan(VULKAN(device_, vkBeginCommandBuffer)(commands, &begin));
    VULKAN(device_, vkCmdBindPipeline)(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    VULKAN(device_, vkCmdBindDescriptorSets)(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout_, 0, 1, &set, 0, nullptr);
    if (const auto size = static_cast<uint32_t>(pushed.size()); size > 0) {
      VULKAN(device_, vkCmdPushConstants)(commands, layout_, VK_SHADER_STAGE_COMPUTE_BIT, 0, size, pushed.data());
    }
    VULKAN(device_, vkCmdDispatch)(commands, groups_[0], groups_[1], groups_[2]);
    const VkMemoryBarrier to_host{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_SHADER_WRITE_BIT,
                                  VK_ACCESS_HOST_READ_BIT};
    VULKAN(device_, vkCmdPipelineBarrier)(commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0,
                                          1, &to_host, 0, nullptr, 0, nullptr);
    check_vulkan(VULKAN(device_, vkEndCommandBuffer)(commands));
    stop_at_complaints();
    const VkSubmitInfo submission{
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands};
    check_vulkan(VULKAN(device_, vkQueueSubmit)(device_.queue, 1, &submission, VK_NULL_HANDLE));
    check_vulkan(VULKAN(device_, vkQueueWaitIdle)(device_.queue));
  }

  VulkanDevice& device_;
  const Json& target_;
  const HostLaunch& launch_;
  std::array<uint32_t, 3> groups_;
  backends::Cleanup cleanup_;
  std::vector<Mapped> buffers_;
  VkDescriptorSetLayout set_layout_ = VK_NULL_HANDLE;
  VkPipelineLayout layout_ = VK_NULL_HANDLE;
};

}  // namespace

std::optional<std::vector<Bytes>> launch_on_vulkan(const Json& reflection, const Json& target, const std::string& spirv,
                                                   const HostLaunch& launch) {
  const Json& guard = reflection.at("guard");
  if (!guard.is_null() && evaluate_formula(guard.at("steps"), launch).at(guard.at("result")) == 0) return std::nullopt;
  std::array<uint32_t, 3> groups{};
  if (launch.groups) {
    groups = *launch.groups;
  } else {
    const Json& grid = reflection.at("grid");
    const std::vector<int64_t> values = evaluate_formula(grid.at("steps"), launch);
    for (size_t axis = 0; axis < groups.size(); ++axis)
      groups.at(axis) = static_cast<uint32_t>(values.at(grid.at("results")[axis]));
  }
  return RawDispatch(target, launch, groups).run(spirv);
}

}  // namespace spate::test
