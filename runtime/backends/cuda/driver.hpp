#pragma once

#include <string_view>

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
  X(cuModuleGetFunction) X(cuModuleLoadData) X(cuModuleUnload) X(cuStreamCreate) X(cuStreamSynchronize) \
  X(cuGraphAddEventRecordNode) X(cuTensorMapEncodeTiled) X(cuMemGetInfo) X(cuMemGetAllocationGranularity) \
  X(cuMemAddressReserve) X(cuMemAddressFree) X(cuMemCreate) X(cuMemRelease) X(cuMemMap) X(cuMemUnmap) X(cuMemSetAccess) \
  X(cuCtxDestroy)
// clang-format on

using ElapsedTime = decltype(&::cuEventElapsedTime);
ElapsedTime load_elapsed_time(const SharedLibrary& library);

/// The driver API of CUDA 12.0 and later. cuda.h's macros give members and symbols alike their versioned names.
struct Api {
  /// Throws an Error when the call failed.
  void check(CUresult result, std::string_view call) const;

  SharedLibrary library;
// The second macro lets cuda.h's renaming happen before the name becomes a string.
#define SPATE_CUDA_QUOTE(name) #name
#define SPATE_CUDA_LOAD(name) \
  decltype(&::name) const name = library.function<decltype(&::name)>(SPATE_CUDA_QUOTE(name));
  SPATE_CUDA_FUNCTIONS(SPATE_CUDA_LOAD)
#undef SPATE_CUDA_LOAD
#undef SPATE_CUDA_QUOTE
  const ElapsedTime elapsed_time = load_elapsed_time(library);
  /// cuda.h names only a later version, which came with CUDA 12.5.
  using CreateContext = CUresult (*)(CUcontext*, unsigned flags, CUdevice);
  const CreateContext create_context = library.function<CreateContext>("cuCtxCreate_v2");
};

}  // namespace spate::backends::cuda
