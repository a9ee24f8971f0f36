#pragma once

#include "spate/compiler/package/kernel.hpp"
#include "spate/runtime/backends/common/cleanup.hpp"
#include "spate/runtime/backends/cuda/context.hpp"
#include "spate/runtime/hal/plan.hpp"

namespace spate::backends::cuda {

class Pipeline final : public hal::Pipeline {
 public:
  Pipeline(const Context& context, const KernelInfo& kernel, const Program& program, const std::string& cubin);

  /// All of a launch but its grid and its arguments.
  const CUDA_KERNEL_NODE_PARAMS& launch() const { return launch_; }
  /// Fills in the fields of an argument block that describe views to the copy engine.
  void add_tensor_maps(const hal::Dispatch& dispatch, std::span<std::byte> block) const;

 private:
  const Context& context_;
  KernelInfo kernel_;
  Cleanup cleanup_;
  CUDA_KERNEL_NODE_PARAMS launch_{};
};

}  // namespace spate::backends::cuda
