#include "spate/runtime/backends/cuda/memory.hpp"

namespace spate::backends::cuda {

std::unique_ptr<Memory> Memory::try_allocate(const Context& context, uint64_t bytes) {
  auto memory = std::make_unique<Memory>(context);
  memory->bytes_ = hal::round_up(bytes, hal::kMemoryAlignment);
  CUdeviceptr address = 0;
  const CUresult result = context.enter().cuMemAlloc(&address, memory->bytes_);
  if (result == CUDA_ERROR_OUT_OF_MEMORY) return nullptr;
  context.api.check(result, "cuMemAlloc");
  memory->address_ = address;
  return memory;
}

Memory::~Memory() {
  if (address_ != 0) context_.enter_quietly().cuMemFree(address_);
}

PinnedMemory::PinnedMemory(const Context& context, uint64_t bytes) : context_(context) {
  if (bytes == 0) return;
  void* address = nullptr;
  context.api.check(context.enter().cuMemAllocHost(&address, bytes), "cuMemAllocHost");
  bytes_ = {static_cast<std::byte*>(address), bytes};
}

PinnedMemory::~PinnedMemory() {
  if (!bytes_.empty()) context_.enter_quietly().cuMemFreeHost(bytes_.data());
}

}  // namespace spate::backends::cuda
