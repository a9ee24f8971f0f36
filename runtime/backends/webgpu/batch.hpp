#pragma once

#include "spate/runtime/backends/webgpu/context.hpp"

namespace spate::backends::webgpu {

/// One submission's commands. wgpu places the barriers.
class Batch {
 public:
  explicit Batch(const Context& context);

  /// Ends the compute pass, if one is open.
  WGPUCommandEncoder encoder();
  void dispatch(WGPUComputePipeline pipeline, WGPUBindGroup bindings, const Groups& groups);
  /// At any alignment, and also within one buffer.
  void copy(const hal::Range& from, const hal::Range& to);
  void zero(const hal::Range& range);

  /// With the queue's mutex held.
  void submit();

 private:
  void copy_through_texture(const hal::Range& from, const hal::Range& to);

  const Context& context_;
  Owned<WGPUCommandEncoder> encoder_;
  Owned<WGPUComputePassEncoder> pass_;
};

}  // namespace spate::backends::webgpu
