#include "spate/runtime/backends/cuda/driver.hpp"

#include "spate/compiler/base/fail.hpp"

namespace spate::backends::cuda {

Api::Api(const SharedLibrary& library) {
// The second macro lets cuda.h's renaming happen before the name becomes a string.
#define SPATE_CUDA_QUOTE(name) #name
#define SPATE_CUDA_LOAD(name) name = library.function<decltype(name)>(SPATE_CUDA_QUOTE(name));
  SPATE_CUDA_FUNCTIONS(SPATE_CUDA_LOAD)
#undef SPATE_CUDA_LOAD
#undef SPATE_CUDA_QUOTE
  // Its second version, of the same signature, came only with CUDA 12.8.
  try {
    elapsed_time = library.function<decltype(elapsed_time)>("cuEventElapsedTime_v2");
  } catch (const Error&) {
    elapsed_time = library.function<decltype(elapsed_time)>("cuEventElapsedTime");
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
