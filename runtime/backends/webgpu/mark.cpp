#include "spate/runtime/backends/webgpu/mark.hpp"

#include <algorithm>

#include "spate/runtime/backends/common/dropped_work.hpp"

namespace spate::backends::webgpu {

void Mark::submit(Batch& batch, const hal::Range& to) {
  ++number_;
  context_.api.wgpuQueueWriteBuffer(context_.queue(), source_->buffer(), 0, &number_, sizeof number_);
  batch.copy(source_->whole().part(0, kWordBytes), to);
  batch.submit();
}

void Mark::check(std::span<const std::byte> word) const {
  if (!std::ranges::equal(word, std::as_bytes(std::span(&number_, 1)))) refuse_dropped_work("WebGPU");
}

}  // namespace spate::backends::webgpu
