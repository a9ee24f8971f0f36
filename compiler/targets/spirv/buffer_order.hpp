#pragma once

#include <vector>

#include "spate/compiler/targets/emit.hpp"

namespace spate::targets::spirv {

/// What drivers may be told about a kernel's buffers. Both facts buy speed: a constant buffer's loads may be cached and
/// moved anywhere, and a barrier that orders only workgroup memory doesn't wait for buffer traffic.
struct BufferOrder {
  /// By global: nothing writes the buffer during a dispatch, not even through another view.
  std::vector<bool> constant;
  /// Some other buffer may be touched before a barrier.
  bool barriers_order_buffers = false;
};

BufferOrder find_buffer_order(const ir::Module& module, const EmitOptions& options);

}  // namespace spate::targets::spirv
