#pragma once

#include "spate/runtime/backends/webgpu/context.hpp"

namespace spate::backends::webgpu {

class Pipeline final : public hal::Pipeline {
 public:
  Pipeline(const Context& context, const Program& program);

  WGPUComputePipeline handle() const { return handle_.get(); }
  WGPUBindGroupLayout group_layout() const { return group_layout_.get(); }

 private:
  Owned<WGPUBindGroupLayout> group_layout_;
  Owned<WGPUComputePipeline> handle_;
};

}  // namespace spate::backends::webgpu
