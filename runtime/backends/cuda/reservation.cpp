#include "spate/runtime/backends/cuda/reservation.hpp"

#include "spate/runtime/backends/common/cleanup.hpp"

namespace spate::backends::cuda {
namespace {

CUmemAllocationProp on_device(const Context& context) {
  return {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
          .location = {.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = context.device}};
}

class Reservation final : public hal::Memory {
 public:
  Reservation(const Context& context, CUdeviceptr address, uint64_t bytes, uint64_t granule) : context_(context) {
    address_ = address;
    bytes_ = bytes;
    granule_ = granule;
  }
  ~Reservation() override { context_.enter_quietly().cuMemAddressFree(address_, bytes_); }

 private:
  const Context& context_;
};

struct Mapping final : hal::Resource {
  Cleanup cleanup;
};

}  // namespace

std::unique_ptr<hal::Memory> reserve(const Context& context, uint64_t bytes) {
  if (context.attribute(CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED) == 0) return nullptr;
  const Api& api = context.enter();
  const CUmemAllocationProp kind = on_device(context);
  size_t granule = 0;
  if (api.cuMemGetAllocationGranularity(&granule, &kind, CU_MEM_ALLOC_GRANULARITY_MINIMUM) != CUDA_SUCCESS)
    return nullptr;
  bytes = hal::round_up(bytes, granule);
  CUdeviceptr address = 0;
  if (api.cuMemAddressReserve(&address, bytes, 0, 0, 0) != CUDA_SUCCESS) return nullptr;
  return std::make_unique<Reservation>(context, address, bytes, granule);
}

std::unique_ptr<hal::Resource> commit(const Context& context, const hal::Range& range) {
  const Api& api = context.enter();
  const CUmemAllocationProp kind = on_device(context);
  CUmemGenericAllocationHandle handle = 0;
  const CUresult result = api.cuMemCreate(&handle, range.bytes, &kind, 0);
  if (result == CUDA_ERROR_OUT_OF_MEMORY) return nullptr;
  api.check(result, "cuMemCreate");

  auto mapping = std::make_unique<Mapping>();
  context.allocated += range.bytes;
  mapping->cleanup.add([&context, handle, bytes = range.bytes] {
    context.enter_quietly().cuMemRelease(handle);
    context.allocated -= bytes;
  });
  api.check(api.cuMemMap(range.address(), range.bytes, 0, handle, 0), "cuMemMap");
  mapping->cleanup.add([&context, address = range.address(), bytes = range.bytes] {
    context.enter_quietly().cuMemUnmap(address, bytes);
  });
  const CUmemAccessDesc access{.location = kind.location, .flags = CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  api.check(api.cuMemSetAccess(range.address(), range.bytes, &access, 1), "cuMemSetAccess");
  return mapping;
}

}  // namespace spate::backends::cuda
