#include "spate/runtime/backends/webgpu/context.hpp"

#include <string>
#include <vector>

#include "spate/compiler/base/fail.hpp"
#include "spate/runtime/backends/common/locations.hpp"

namespace spate::backends::webgpu {
namespace {

constexpr std::array<uint32_t, 5> kWantedFeatures{WGPUFeatureName_ShaderF16, WGPUFeatureName_TimestampQuery,
                                                  WGPUNativeFeature_TimestampQueryInsideEncoders,
                                                  WGPUNativeFeature_Subgroup, WGPUNativeFeature_SubgroupBarrier};

struct DeviceReply {
  WGPUDevice device = nullptr;
  std::string message;
};

void on_device(WGPURequestDeviceStatus, WGPUDevice device, WGPUStringView message, void* reply, void*) {
  *static_cast<DeviceReply*>(reply) = {device, std::string(from_wgpu(message))};
}

void on_lost(const WGPUDevice*, WGPUDeviceLostReason, WGPUStringView message, void*, void*) { note_loss(message); }

}  // namespace

Context::Context(hal::Drivers drivers)
    : adapter(vulkan.choose_adapter(drivers)), api(SharedLibrary("wgpu", library_candidates("libwgpu_native.so"))) {
  find_adapter();
  create_device();

  const WGPUTextureDescriptor texture{.usage = WGPUTextureUsage_CopySrc | WGPUTextureUsage_CopyDst,
                                      .dimension = WGPUTextureDimension_2D,
                                      .size = {kByteTextureSide, kByteTextureSide, 1},
                                      .format = WGPUTextureFormat_R8Uint,
                                      .mipLevelCount = 1,
                                      .sampleCount = 1};
  byte_texture = {api.wgpuDeviceCreateTexture(device(), &texture), api.wgpuTextureRelease};
  check("opening the device");
}

bool Context::has(uint32_t feature) const {
  return api.wgpuAdapterHasFeature(adapter_.get(), static_cast<WGPUFeatureName>(feature)) != 0;
}

void Context::find_adapter() {
  // Any flag turns off the default ones, which in some builds of wgpu include validation layers.
  const WGPUInstanceExtras extras{.chain = {.sType = static_cast<WGPUSType>(WGPUSType_InstanceExtras)},
                                  .backends = WGPUInstanceBackend_Vulkan,
                                  .flags = WGPUInstanceFlag_DiscardHalLabels};
  const WGPUInstanceDescriptor descriptor{.nextInChain = &extras.chain};
  instance_ = {api.wgpuCreateInstance(&descriptor), api.wgpuInstanceRelease};
  if (!instance_) fail("wgpu cannot create an instance");

  const WGPUInstanceEnumerateAdapterOptions options{.backends = WGPUInstanceBackend_Vulkan};
  std::vector<WGPUAdapter> handles(api.wgpuInstanceEnumerateAdapters(instance_.get(), &options, nullptr));
  if (!handles.empty()) api.wgpuInstanceEnumerateAdapters(instance_.get(), &options, handles.data());
  for (WGPUAdapter handle : handles) {
    Owned<WGPUAdapter> candidate(handle, api.wgpuAdapterRelease);
    WGPUAdapterInfo info{};
    if (adapter_ || api.wgpuAdapterGetInfo(handle, &info) != WGPUStatus_Success) continue;
    if (info.deviceID == adapter.properties.deviceID && from_wgpu(info.device) == adapter.properties.deviceName) {
      adapter_ = std::move(candidate);
    }
    api.wgpuAdapterInfoFreeMembers(info);
  }
  if (!adapter_) fail("wgpu doesn't offer {}", adapter.properties.deviceName);
}

void Context::create_device() {
  if (api.wgpuAdapterGetLimits(adapter_.get(), &limits) != WGPUStatus_Success)
    fail("wgpu doesn't tell its adapter's limits");
  std::vector<WGPUFeatureName> features;
  for (const uint32_t feature : kWantedFeatures) {
    if (has(feature)) features.push_back(static_cast<WGPUFeatureName>(feature));
  }
  const WGPUDeviceDescriptor descriptor{
      .requiredFeatureCount = features.size(),
      .requiredFeatures = features.data(),
      .requiredLimits = &limits,
      .deviceLostCallbackInfo = {.mode = WGPUCallbackMode_AllowSpontaneous, .callback = on_lost},
      .uncapturedErrorCallbackInfo = {.callback = note_error}};

  DeviceReply reply;  // wgpu answers before the request returns.
  api.wgpuAdapterRequestDevice(adapter_.get(), &descriptor,
                               {.mode = WGPUCallbackMode_AllowSpontaneous, .callback = on_device, .userdata1 = &reply});
  if (reply.device == nullptr) fail("wgpu cannot open {}: {}", adapter.properties.deviceName, reply.message);
  device_ = {reply.device, api.wgpuDeviceRelease};
  queue_ = {api.wgpuDeviceGetQueue(device()), api.wgpuQueueRelease};
}

}  // namespace spate::backends::webgpu
