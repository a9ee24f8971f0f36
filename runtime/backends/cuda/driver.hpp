#pragma once

#include <string_view>
#include <type_traits>

#include <cuda.h>

#include "spate/compiler/base/shared_library.hpp"

namespace spate::backends::cuda {

// clang-format off
#define SPATE_CUDA_FUNCTIONS(X) \
  X(cuCtxSetCurrent) X(cuDeviceGet) X(cuDeviceGetAttribute) X(cuDeviceGetName) X(cuDevicePrimaryCtxRetain) \
  X(cuDeviceTotalMem) X(cuDriverGetVersion) X(cuEventCreate) X(cuEventDestroy) X(cuEventRecord) X(cuEventSynchronize) \
  X(cuFuncGetAttribute) X(cuFuncSetAttribute) X(cuGetErrorName) X(cuGetErrorString) X(cuGraphAddKernelNode) \
  X(cuGraphAddMemcpyNode) X(cuGraphAddMemsetNode) X(cuGraphCreate) X(cuGraphDestroy) X(cuGraphExecDestroy) \
  X(cuGraphExecKernelNodeSetParams) X(cuGraphInstantiateWithFlags) X(cuGraphLaunch) X(cuGraphNodeSetEnabled) X(cuInit) \
  X(cuMemAlloc) X(cuMemAllocHost) X(cuMemFree) X(cuMemFreeHost) X(cuMemcpyDtoHAsync) X(cuMemcpyHtoDAsync) \
  X(cuModuleGetFunction) X(cuModuleLoadData) X(cuModuleUnload) X(cuStreamCreate) X(cuStreamSynchronize)
// clang-format on

/// The driver API of CUDA 12.0 and later. cuda.h's macros give members and symbols alike their versioned names.
struct Api {
  explicit Api(const SharedLibrary& library);

  /// Throws an Error when the call failed.
  void check(CUresult result, std::string_view call) const;

#define SPATE_CUDA_DECLARE(name) std::add_pointer_t<decltype(::name)> name = nullptr;
  SPATE_CUDA_FUNCTIONS(SPATE_CUDA_DECLARE)
#undef SPATE_CUDA_DECLARE
  decltype(&::cuEventElapsedTime) elapsed_time = nullptr;
};

}  // namespace spate::backends::cuda
