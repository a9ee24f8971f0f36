#include "spate/runtime/base/device_info.hpp"

#include "spate/compiler/base/fail.hpp"

namespace spate {

std::string_view name_of(Backend backend) {
  switch (backend) {
    case Backend::Cuda: return "cuda";
    case Backend::Vulkan: return "vulkan";
    case Backend::WebGpu: return "webgpu";
    case Backend::Cpu: return "cpu";
  }
  bug("there is no back end {}", static_cast<int>(backend));
}

std::optional<Backend> backend_named(std::string_view name) {
  for (const Backend backend : kBackends) {
    if (name_of(backend) == name) return backend;
  }
  return std::nullopt;
}

std::optional<Target> target_of(Backend backend) {
  switch (backend) {
    case Backend::Cuda: return Target::Cuda;
    case Backend::Vulkan: return Target::Spirv;
    case Backend::WebGpu: return Target::Wgsl;
    case Backend::Cpu: break;
  }
  return std::nullopt;
}

}  // namespace spate
