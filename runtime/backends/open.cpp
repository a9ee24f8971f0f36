#include "spate/runtime/backends/open.hpp"

#include "spate/runtime/backends/cpu/device.hpp"
#include "spate/runtime/backends/cuda/device.hpp"
#include "spate/runtime/backends/vulkan/device.hpp"
#include "spate/runtime/backends/webgpu/device.hpp"

namespace spate::backends {

std::unique_ptr<hal::Device> open(Backend backend, hal::Drivers drivers) {
  switch (backend) {
    case Backend::Cuda: return cuda::open(drivers);
    case Backend::Vulkan: return vulkan::open(drivers);
    case Backend::WebGpu: return webgpu::open(drivers);
    case Backend::Cpu: return drivers == hal::Drivers::Software ? open_interpreter(kUsualSubgroupSize) : nullptr;
  }
  return nullptr;
}

std::unique_ptr<hal::Device> open_interpreter(uint32_t subgroup_size) { return cpu::open(subgroup_size); }

}  // namespace spate::backends
