#include "spate/runtime/backends/cuda/memory.hpp"

namespace spate::backends::cuda {
namespace {

/// The driver packs small allocations into pages of 2 MiB, and gives whole pages to the others.
uint64_t footprint(uint64_t bytes) {
  constexpr uint64_t kPage = uint64_t{2} << 20;
  return bytes > kPage / 2 ? hal::round_up(bytes, kPage) : bytes;
}

}  // namespace

std::unique_ptr<Memory> Memory::try_allocate(const Context& context, uint64_t bytes) {
  auto memory = std::make_unique<Memory>(context);
  memory->bytes_ = hal::round_up(bytes, hal::kMemoryAlignment);
  CUdeviceptr address = 0;
  const CUresult result = context.enter().cuMemAlloc(&address, memory->bytes_);
  if (result == CUDA_ERROR_OUT_OF_MEMORY) return nullptr;
  context.api.check(result, "cuMemAlloc");
  memory->address_ = address;
  context.allocated += footprint(memory->bytes_);
  return memory;
}

Memory::~Memory() {
  if (address_ == 0) return;
  context_.enter_quietly().cuMemFree(address_);
  context_.allocated -= footprint(bytes_);
}

std::unique_ptr<HostMemory> HostMemory::try_allocate(const Context& context, uint64_t bytes) {
  if (context.attribute(CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING) == 0) return nullptr;
  auto memory = std::make_unique<HostMemory>(context);
  memory->bytes_ = hal::round_up(bytes, hal::kMemoryAlignment);
  void* address = nullptr;
  const CUresult result = context.enter().cuMemAllocHost(&address, memory->bytes_);
  if (result == CUDA_ERROR_OUT_OF_MEMORY) return nullptr;
  context.api.check(result, "cuMemAllocHost");
  memory->mapped_ = static_cast<std::byte*>(address);
  memory->address_ = reinterpret_cast<uintptr_t>(address);
  return memory;
}

HostMemory::~HostMemory() {
  if (mapped_ != nullptr) context_.enter_quietly().cuMemFreeHost(mapped_);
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
