#include "spate/runtime/backends/webgpu/device.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "spate/runtime/backends/webgpu/commands.hpp"
#include "spate/runtime/backends/webgpu/pipeline.hpp"

namespace spate::backends::webgpu {
namespace {

DeviceInfo describe(const Context& context) {
  Features features;
  if (context.has(WGPUFeatureName_ShaderF16)) {
    features.add(Feature::F16);
    features.add(Feature::Storage16);
  }
  if (context.has(WGPUNativeFeature_Subgroup)) features.add(Feature::Subgroups);

  const vulkan::Adapter& adapter = context.adapter;
  const WGPULimits& limits = context.limits;
  const uint32_t groups = limits.maxComputeWorkgroupsPerDimension;
  return {
      .backend = Backend::WebGpu,
      .name = adapter.properties.deviceName,
      .driver = fmt::format("wgpu on {} {}", adapter.properties12.driverName, adapter.properties12.driverInfo),
      .kind = adapter.is_software() ? DeviceKind::Cpu : DeviceKind::Gpu,
      .features = features,
      .smallest_subgroup = adapter.properties13.minSubgroupSize,
      .largest_subgroup = adapter.properties13.maxSubgroupSize,
      .workgroup_bytes = limits.maxComputeWorkgroupStorageSize,
      .workgroup_invocations = limits.maxComputeInvocationsPerWorkgroup,
      .workgroup_size = {limits.maxComputeWorkgroupSizeX, limits.maxComputeWorkgroupSizeY,
                         limits.maxComputeWorkgroupSizeZ},
      .groups = {groups, groups, groups},
      .buffers = limits.maxStorageBuffersPerShaderStage,
      .view_bytes = limits.maxStorageBufferBindingSize,
  };
}

class Device final : public hal::Device {
 public:
  explicit Device(hal::Drivers drivers) : context_(drivers), staging_(context_) {
    info_ = describe(context_);
    traits_ = {.allocation_bytes =
                   std::min(context_.limits.maxBufferSize, context_.adapter.properties11.maxMemoryAllocationSize),
               .binding_bytes = context_.limits.maxStorageBufferBindingSize,
               .binding_alignment = context_.limits.minStorageBufferOffsetAlignment,
               .software_driver = context_.adapter.is_software()};
  }

  std::unique_ptr<hal::Memory> allocate(uint64_t bytes) override {
    std::unique_ptr<Memory> memory = Memory::try_allocate(context_, bytes, Place::Device);
    if (!memory) return nullptr;
    // Otherwise wgpu clears each part on first use, and aborts where a part isn't whole words.
    Batch batch(context_);
    batch.zero(memory->whole());
    const std::scoped_lock lock(context_.queue_mutex);
    batch.submit();
    context_.api.wgpuDevicePoll(context_.device(), 0, nullptr);
    return memory;
  }
  std::optional<DriverMemory> driver_memory() const override { return context_.vulkan.memory_of(context_.adapter); }
  uint64_t measure_overhead() const override { return driver_memory().value_or(DriverMemory{}).process.value_or(0); }
  void write(const hal::Range& to, std::span<const std::byte> bytes) override { staging_.write(to, bytes); }
  void read(const hal::Range& from, std::span<std::byte> bytes) override { staging_.read(from, bytes); }

  std::unique_ptr<hal::Pipeline> create_pipeline(const CompiledKernel&, const Program& program) override {
    return std::make_unique<Pipeline>(context_, program);
  }
  std::unique_ptr<hal::Commands> prepare(const hal::Plan& plan) override {
    return std::make_unique<Commands>(context_, staging_, plan);
  }

 private:
  Context context_;
  Staging staging_;
};

}  // namespace

std::unique_ptr<hal::Device> open(hal::Drivers drivers) {
  const vulkan::DriverFilter filter(drivers);
  return std::make_unique<Device>(drivers);
}

}  // namespace spate::backends::webgpu
