#include "spate/runtime/backends/vulkan/device.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "spate/runtime/backends/vulkan/commands.hpp"
#include "spate/runtime/backends/vulkan/matrices.hpp"
#include "spate/runtime/backends/vulkan/pipeline.hpp"
#include "spate/runtime/backends/vulkan/sparse.hpp"

namespace spate::backends::vulkan {
namespace {

/// Vulkan itself doesn't say, and each maker has an extension.
uint32_t multiprocessors(const Context& context) {
  if (context.adapter.has_extension(VK_NV_SHADER_SM_BUILTINS_EXTENSION_NAME)) {
    return context.instance
        .properties<VkPhysicalDeviceShaderSMBuiltinsPropertiesNV>(
            context.adapter, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_SM_BUILTINS_PROPERTIES_NV)
        .shaderSMCount;
  }
  if (context.adapter.has_extension(VK_AMD_SHADER_CORE_PROPERTIES_2_EXTENSION_NAME)) {
    return context.instance
        .properties<VkPhysicalDeviceShaderCoreProperties2AMD>(
            context.adapter, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_CORE_PROPERTIES_2_AMD)
        .activeComputeUnitCount;
  }
  return 0;
}

class Device final : public hal::Device {
 public:
  /// From whatever a Context is made of.
  explicit Device(const auto& origin) : context_(origin), staging_(context_), batches_(context_) {
    const Adapter& adapter = context_.adapter;
    const VkPhysicalDeviceLimits& limits = adapter.properties.limits;
    const bool sized = context_.controls_subgroup_size;
    traits_ = {
        .allocation_bytes = std::min(adapter.properties11.maxMemoryAllocationSize, adapter.properties13.maxBufferSize),
        .binding_bytes = limits.maxStorageBufferRange,
        .binding_alignment = std::max(static_cast<uint32_t>(limits.minStorageBufferOffsetAlignment), 32U),
        // Lavapipe can load through an address in a loop that has already ended, and crash.
        .prefers_bindings = adapter.properties12.driverID == VK_DRIVER_ID_MESA_LLVMPIPE,
        .hazards_by_binding = context_.validating,
        .software_driver = adapter.is_software(),
        .slow_matrix_units = has_slow_matrices(adapter),
    };
    info_ = {
        .backend = Backend::Vulkan,
        .name = adapter.properties.deviceName,
        .driver = fmt::format("{} {}", adapter.properties12.driverName, adapter.properties12.driverInfo),
        .kind = adapter.is_software() ? DeviceKind::Cpu : DeviceKind::Gpu,
        .features = context_.features,
        .smallest_subgroup = sized ? adapter.properties13.minSubgroupSize : adapter.properties11.subgroupSize,
        .largest_subgroup = sized ? adapter.properties13.maxSubgroupSize : adapter.properties11.subgroupSize,
        .workgroup_bytes = limits.maxComputeSharedMemorySize,
        .workgroup_invocations = limits.maxComputeWorkGroupInvocations,
        .workgroup_size = std::to_array(limits.maxComputeWorkGroupSize),
        .groups = std::to_array(limits.maxComputeWorkGroupCount),
        .buffers = limits.maxPerStageDescriptorStorageBuffers,
        .view_bytes = context_.enabled.device_addresses ? traits_.allocation_bytes
                                                        : std::min(traits_.allocation_bytes, traits_.binding_bytes),
        .memory_bytes = context_.instance.main_heap(adapter).second,
        .multiprocessors = multiprocessors(context_),
        .matrices = context_.matrices,
    };
  }

  const Context& context() const { return context_; }

  std::unique_ptr<hal::Memory> allocate(uint64_t bytes) override {
    return Memory::try_allocate(context_, bytes, Place::Device);
  }
  std::unique_ptr<hal::Memory> allocate_on_host(uint64_t bytes) override {
    return context_.adapter.is_software() ? nullptr : Memory::try_allocate(context_, bytes, Place::Host);
  }
  std::unique_ptr<hal::Memory> reserve(uint64_t bytes) override {
    return context_.binds_sparsely ? Memory::reserve(context_, bytes) : nullptr;
  }
  std::unique_ptr<hal::Resource> commit(const hal::Range& range) override { return bind_sparsely(context_, range); }
  void uncommit(const hal::Range& range) noexcept override { unbind_sparsely(context_, range); }
  void finish() override { context_.finish(); }

  std::optional<DriverMemory> driver_memory() const override {
    std::optional<DriverMemory> memory = context_.instance.memory_of(context_.adapter);
    if (!memory) return std::nullopt;
    std::array<VmaBudget, VK_MAX_MEMORY_HEAPS> heaps{};
    vmaGetHeapBudgets(context_.allocator, heaps.data());
    memory->allocated = heaps.at(context_.instance.main_heap(context_.adapter).first).statistics.blockBytes;
    return memory;
  }
  uint64_t measure_overhead() const override {
    const std::optional<DriverMemory> memory = driver_memory();
    return memory && memory->process ? std::max(*memory->process, *memory->allocated) - *memory->allocated : 0;
  }

  void write(const hal::Range& to, std::span<const std::byte> bytes) override { staging_.write(to, bytes); }
  void read(const hal::Range& from, std::span<std::byte> bytes) override { staging_.read(from, bytes); }

  std::unique_ptr<hal::Pipeline> create_pipeline(const CompiledKernel& kernel, const Program& program) override {
    return std::make_unique<Pipeline>(context_, kernel.info, program);
  }
  std::unique_ptr<hal::Commands> prepare(const hal::Plan& plan) override {
    return std::make_unique<Commands>(context_, staging_, batches_, plan);
  }

 private:
  Context context_;
  Staging staging_;
  TimedBatches batches_;
};

}  // namespace

std::unique_ptr<hal::Device> open(hal::Drivers drivers) {
  const DriverFilter filter(drivers);
  return std::make_unique<Device>(drivers);
}

std::unique_ptr<hal::Device> borrow(const VulkanHandles& handles) { return std::make_unique<Device>(handles); }

std::unique_ptr<hal::Memory> wrap(const hal::Device& device, VkBuffer buffer, VkDeviceSize size,
                                  VkBufferUsageFlags usage) {
  return Memory::wrap(static_cast<const Device&>(device).context(), buffer, size, usage);
}

}  // namespace spate::backends::vulkan
