#include "spate/runtime/backends/cuda/driver.hpp"

#include "spate/compiler/base/fail.hpp"
#include "spate/runtime/base/device_errors.hpp"

namespace spate::backends::cuda {
namespace {

/// After one of these, every call fails until the process ends.
bool is_fatal(CUresult result) {
  switch (result) {
    case CUDA_ERROR_ECC_UNCORRECTABLE:
    case CUDA_ERROR_ILLEGAL_ADDRESS:
    case CUDA_ERROR_LAUNCH_TIMEOUT:
    case CUDA_ERROR_ASSERT:
    case CUDA_ERROR_HARDWARE_STACK_ERROR:
    case CUDA_ERROR_ILLEGAL_INSTRUCTION:
    case CUDA_ERROR_MISALIGNED_ADDRESS:
    case CUDA_ERROR_INVALID_ADDRESS_SPACE:
    case CUDA_ERROR_INVALID_PC:
    case CUDA_ERROR_LAUNCH_FAILED:
    case CUDA_ERROR_EXTERNAL_DEVICE:
    case CUDA_ERROR_UNKNOWN: return true;
    default: return false;
  }
}

}  // namespace

ElapsedTime load_elapsed_time(const SharedLibrary& library) {
  // Its second version, of the same signature, came only with CUDA 12.8.
  try {
    return library.function<ElapsedTime>("cuEventElapsedTime_v2");
  } catch (const Error&) {
    return library.function<ElapsedTime>("cuEventElapsedTime");
  }
}

void Api::check(CUresult result, std::string_view call) const {
  if (result == CUDA_SUCCESS) return;
  const char* name = nullptr;
  const char* text = nullptr;
  if (cuGetErrorName(result, &name) != CUDA_SUCCESS || cuGetErrorString(result, &text) != CUDA_SUCCESS) {
    fail("CUDA: {} failed with error {}", call, static_cast<int>(result));
  }
  const std::string message = fmt::format("CUDA: {} failed: {} ({})", call, text, name);
  if (result == CUDA_ERROR_OUT_OF_MEMORY) throw OutOfMemory(message);
  if (is_fatal(result)) throw DeviceLost(message);
  throw Error(message);
}

}  // namespace spate::backends::cuda
