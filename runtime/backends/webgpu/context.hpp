#pragma once

#include <mutex>

#include "spate/runtime/backends/vulkan/driver.hpp"
#include "spate/runtime/backends/webgpu/driver.hpp"

namespace spate::backends::webgpu {

/// An open device, with all of its adapter's limits.
///
/// wgpu runs on Vulkan here, never on OpenGL. Asking Vulkan for the adapter gives both back ends the same device, and
/// the subgroup sizes and the free memory, which wgpu's C API doesn't tell.
class Context {
 public:
  explicit Context(hal::Drivers drivers);

  WGPUDevice device() const { return device_.get(); }
  WGPUQueue queue() const { return queue_.get(); }
  bool has(uint32_t feature) const;

  const vulkan::Instance vulkan{false};
  const vulkan::Adapter adapter;
  const Api api;
  WGPULimits limits{};
  Owned<WGPUTexture> byte_texture;  ///< See Batch::copy.
  static constexpr uint32_t kByteTextureSide = 1024;
  /// Held for every use of the queue, so that a mapping ends on the thread that asked for it.
  mutable std::mutex queue_mutex;

 private:
  void find_adapter();
  void create_device();

  Owned<WGPUInstance> instance_;
  Owned<WGPUAdapter> adapter_;
  Owned<WGPUDevice> device_;
  Owned<WGPUQueue> queue_;
};

}  // namespace spate::backends::webgpu
