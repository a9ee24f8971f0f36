#include "spate/runtime/backends/cuda/context.hpp"

#include "spate/runtime/backends/common/locations.hpp"

namespace spate::backends::cuda {

Context::Context() : api(SharedLibrary("NVIDIA's driver", library_candidates("libcuda.so.1"))) {
  api.check(api.cuInit(0), "cuInit");
  api.check(api.cuDriverGetVersion(&driver_version), "cuDriverGetVersion");
  api.check(api.cuDeviceGet(&device, 0), "cuDeviceGet");
  api.check(api.cuDevicePrimaryCtxRetain(&handle, device), "cuDevicePrimaryCtxRetain");
  api.check(enter().cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING), "cuStreamCreate");
}

const Api& Context::enter() const {
  api.check(api.cuCtxSetCurrent(handle), "cuCtxSetCurrent");
  return api;
}

const Api& Context::enter_quietly() const noexcept {
  api.cuCtxSetCurrent(handle);
  return api;
}

uint32_t Context::attribute(CUdevice_attribute which) const {
  int value = 0;
  api.check(api.cuDeviceGetAttribute(&value, which, device), "cuDeviceGetAttribute");
  return static_cast<uint32_t>(value);
}

}  // namespace spate::backends::cuda
