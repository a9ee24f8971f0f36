#include "spate/runtime/backends/webgpu/memory.hpp"

#include <cstring>
#include <optional>

#include "spate/compiler/base/fail.hpp"

namespace spate::backends::webgpu {
namespace {

struct MapReply {
  WGPUMapAsyncStatus status;
  std::string message;
};

void on_mapped(WGPUMapAsyncStatus status, WGPUStringView message, void* reply, void*) {
  *static_cast<std::optional<MapReply>*>(reply) = MapReply{status, std::string(from_wgpu(message))};
}

}  // namespace

Memory::Memory(const Context& context, uint64_t bytes, Place place) : context_(context) {
  bytes_ = hal::round_up(bytes, hal::kMemoryAlignment);
  const WGPUBufferUsage on_device =
      WGPUBufferUsage_Storage | WGPUBufferUsage_Uniform | WGPUBufferUsage_CopySrc | WGPUBufferUsage_QueryResolve;
  const WGPUBufferDescriptor descriptor{
      .usage = WGPUBufferUsage_CopyDst | (place == Place::Host ? WGPUBufferUsage_MapRead : on_device), .size = bytes_};
  buffer_ = {context.api.wgpuDeviceCreateBuffer(context.device(), &descriptor), context.api.wgpuBufferRelease};
}

std::unique_ptr<Memory> Memory::try_allocate(const Context& context, uint64_t bytes, Place place) {
  auto memory = std::make_unique<Memory>(context, bytes, place);
  if (ran_out_of_memory()) return nullptr;
  check("creating a buffer");
  return memory;
}

std::unique_ptr<Memory> Memory::allocate(const Context& context, uint64_t bytes, Place place) {
  std::unique_ptr<Memory> memory = try_allocate(context, bytes, place);
  if (!memory) throw OutOfMemory(fmt::format("WebGPU has no room for a buffer of {} bytes", bytes));
  return memory;
}

void Memory::fetch(uint64_t offset, std::span<std::byte> bytes) const {
  const Api& api = context_.api;
  const uint64_t size = hal::round_up(offset + bytes.size(), kWordBytes);
  std::optional<MapReply> reply;
  api.wgpuBufferMapAsync(buffer(), WGPUMapMode_Read, 0, size,
                         {.mode = WGPUCallbackMode_AllowProcessEvents, .callback = on_mapped, .userdata1 = &reply});
  do {
    api.wgpuDevicePoll(context_.device(), 1, nullptr);
  } while (!reply);
  check("waiting for the device");
  if (reply->status != WGPUMapAsyncStatus_Success) fail("WebGPU: mapping a buffer failed: {}", reply->message);

  const auto* mapped = static_cast<const std::byte*>(api.wgpuBufferGetConstMappedRange(buffer(), 0, size));
  std::memcpy(bytes.data(), mapped + offset, bytes.size());
  api.wgpuBufferUnmap(buffer());
}

}  // namespace spate::backends::webgpu
