#pragma once

#include <memory>
#include <string_view>
#include <type_traits>

#include <wgpu.h>

#include "spate/compiler/base/shared_library.hpp"

namespace spate::backends::webgpu {

// clang-format off
#define SPATE_WGPU_FUNCTIONS(X) \
  X(wgpuAdapterGetInfo) X(wgpuAdapterGetLimits) X(wgpuAdapterHasFeature) X(wgpuAdapterInfoFreeMembers) \
  X(wgpuAdapterRelease) X(wgpuAdapterRequestDevice) X(wgpuBindGroupLayoutRelease) X(wgpuBindGroupRelease) \
  X(wgpuBufferGetConstMappedRange) X(wgpuBufferMapAsync) X(wgpuBufferRelease) X(wgpuBufferUnmap) \
  X(wgpuCommandBufferRelease) X(wgpuCommandEncoderBeginComputePass) X(wgpuCommandEncoderClearBuffer) \
  X(wgpuCommandEncoderCopyBufferToBuffer) X(wgpuCommandEncoderCopyBufferToTexture) \
  X(wgpuCommandEncoderCopyTextureToBuffer) X(wgpuCommandEncoderFinish) X(wgpuCommandEncoderRelease) \
  X(wgpuCommandEncoderResolveQuerySet) X(wgpuCommandEncoderWriteTimestamp) X(wgpuComputePassEncoderDispatchWorkgroups) \
  X(wgpuComputePassEncoderEnd) X(wgpuComputePassEncoderRelease) X(wgpuComputePassEncoderSetBindGroup) \
  X(wgpuComputePassEncoderSetPipeline) X(wgpuComputePipelineRelease) X(wgpuCreateInstance) X(wgpuDeviceCreateBindGroup) \
  X(wgpuDeviceCreateBindGroupLayout) X(wgpuDeviceCreateBuffer) X(wgpuDeviceCreateCommandEncoder) \
  X(wgpuDeviceCreateComputePipeline) X(wgpuDeviceCreatePipelineLayout) X(wgpuDeviceCreateQuerySet) \
  X(wgpuDeviceCreateShaderModule) X(wgpuDeviceCreateTexture) X(wgpuDeviceGetQueue) X(wgpuDevicePoll) \
  X(wgpuDeviceRelease) X(wgpuInstanceEnumerateAdapters) X(wgpuInstanceRelease) \
  X(wgpuPipelineLayoutRelease) X(wgpuQuerySetRelease) X(wgpuQueueGetTimestampPeriod) X(wgpuQueueRelease) \
  X(wgpuQueueSubmit) X(wgpuQueueWriteBuffer) X(wgpuShaderModuleRelease) X(wgpuTextureRelease)
// clang-format on

struct Api {
  SharedLibrary library;
#define SPATE_WGPU_LOAD(name) decltype(&::name) const name = library.function<decltype(&::name)>(#name);
  SPATE_WGPU_FUNCTIONS(SPATE_WGPU_LOAD)
#undef SPATE_WGPU_LOAD
};

/// A handle with the function that releases it.
template <typename Handle>
class Owned : public std::unique_ptr<std::remove_pointer_t<Handle>, void (*)(Handle)> {
 public:
  Owned() : Owned(nullptr, nullptr) {}
  Owned(Handle handle, void (*release)(Handle)) : Owned::unique_ptr(handle, release) {}
};

inline WGPUStringView to_wgpu(std::string_view text) { return {text.data(), text.size()}; }
std::string_view from_wgpu(WGPUStringView text);

/// wgpu reports a failure by calling this, on the thread whose call failed and before that call returns.
void note_error(const WGPUDevice* device, WGPUErrorType type, WGPUStringView message, void* first, void* second);
/// Every later check then throws DeviceLost.
void note_loss(WGPUStringView message);
/// Throws an Error when a call on this thread has failed since the last check.
void check(std::string_view doing);
/// Whether that failure was for lack of memory; if so it is forgotten.
bool ran_out_of_memory();

}  // namespace spate::backends::webgpu
