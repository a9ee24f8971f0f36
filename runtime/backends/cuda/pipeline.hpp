#pragma once

#include "spate/compiler/package/kernel.hpp"
#include "spate/runtime/backends/common/cleanup.hpp"
#include "spate/runtime/backends/cuda/context.hpp"
#include "spate/runtime/hal/resources.hpp"

namespace spate::backends::cuda {

class Pipeline final : public hal::Pipeline {
 public:
  Pipeline(const Context& context, const KernelInfo& kernel, const Program& program, const std::string& cubin);

  /// All of a launch but its grid and its arguments.
  const CUDA_KERNEL_NODE_PARAMS& launch() const { return launch_; }

 private:
  Cleanup cleanup_;
  CUDA_KERNEL_NODE_PARAMS launch_{};
};

}  // namespace spate::backends::cuda
