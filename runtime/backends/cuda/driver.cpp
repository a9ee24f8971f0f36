#include "spate/runtime/backends/cuda/driver.hpp"

#include "spate/compiler/base/fail.hpp"

namespace spate::backends::cuda {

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
  fail("CUDA: {} failed: {} ({})", call, text, name);
}

}  // namespace spate::backends::cuda
