#include "spate/runtime/backends/webgpu/batch.hpp"

#include <algorithm>

#include "spate/runtime/backends/webgpu/memory.hpp"

namespace spate::backends::webgpu {

Batch::Batch(const Context& context)
    : context_(context),
      encoder_(context.api.wgpuDeviceCreateCommandEncoder(context.device(), nullptr),
               context.api.wgpuCommandEncoderRelease) {}

WGPUCommandEncoder Batch::encoder() {
  if (pass_) context_.api.wgpuComputePassEncoderEnd(pass_.get());
  pass_.reset();
  return encoder_.get();
}

void Batch::dispatch(WGPUComputePipeline pipeline, WGPUBindGroup bindings, const Groups& groups) {
  const Api& api = context_.api;
  if (!pass_)
    pass_ = {api.wgpuCommandEncoderBeginComputePass(encoder_.get(), nullptr), api.wgpuComputePassEncoderRelease};
  api.wgpuComputePassEncoderSetPipeline(pass_.get(), pipeline);
  api.wgpuComputePassEncoderSetBindGroup(pass_.get(), 0, bindings, 0, nullptr);
  api.wgpuComputePassEncoderDispatchWorkgroups(pass_.get(), groups[0], groups[1], groups[2]);
}

void Batch::copy(const hal::Range& from, const hal::Range& to) {
  if (from.memory == to.memory || (from.offset | to.offset | from.bytes) % kWordBytes != 0) {
    copy_through_texture(from, to);
    return;
  }
  context_.api.wgpuCommandEncoderCopyBufferToBuffer(encoder(), buffer_of(from), from.offset, buffer_of(to), to.offset,
                                                    from.bytes);
}

// WebGPU copies only whole words between buffers, and never within one. To and from a texture it copies bytes.
void Batch::copy_through_texture(const hal::Range& from, const hal::Range& to) {
  constexpr uint32_t kSide = Context::kByteTextureSide;
  const WGPUTexelCopyTextureInfo texture{.texture = context_.byte_texture.get(), .aspect = WGPUTextureAspect_All};
  for (uint64_t done = 0; done < from.bytes;) {
    const auto left = static_cast<uint32_t>(std::min(from.bytes - done, uint64_t{kSide} * kSide));
    const WGPUExtent3D extent{std::min(left, kSide), std::max(left / kSide, 1U), 1};
    const auto rows = [&](const hal::Range& range) {
      return WGPUTexelCopyBufferInfo{.layout = {range.offset + done, kSide, extent.height}, .buffer = buffer_of(range)};
    };
    const WGPUTexelCopyBufferInfo source = rows(from);
    const WGPUTexelCopyBufferInfo target = rows(to);
    context_.api.wgpuCommandEncoderCopyBufferToTexture(encoder(), &source, &texture, &extent);
    context_.api.wgpuCommandEncoderCopyTextureToBuffer(encoder(), &texture, &target, &extent);
    done += uint64_t{extent.width} * extent.height;
  }
}

void Batch::zero(const hal::Range& range) {
  context_.api.wgpuCommandEncoderClearBuffer(encoder(), buffer_of(range), range.offset, range.bytes);
}

void Batch::submit() {
  const Api& api = context_.api;
  WGPUCommandBuffer commands = api.wgpuCommandEncoderFinish(encoder(), nullptr);
  const Owned<WGPUCommandBuffer> owner(commands, api.wgpuCommandBufferRelease);
  check("encoding the work");  // wgpu aborts when it is submitted faulty commands.
  api.wgpuQueueSubmit(context_.queue(), 1, &commands);
  check("submitting the work");
}

}  // namespace spate::backends::webgpu
