#include "spate/runtime/backends/open.hpp"

#include "spate/runtime/backends/cuda/device.hpp"
#include "spate/runtime/backends/vulkan/device.hpp"
#include "spate/runtime/backends/webgpu/device.hpp"

namespace spate::backends {

std::unique_ptr<hal::Device> open(Backend backend, hal::Drivers drivers) {
  switch (backend) {
    case Backend::Cuda: return cuda::open(drivers);
    case Backend::Vulkan: return vulkan::open(drivers);
    case Backend::WebGpu: return webgpu::open(drivers);
  }
  return nullptr;
}

}  // namespace spate::backends
