#include "spate/runtime/backends/cuda/device.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "spate/compiler/base/file.hpp"
#include "spate/compiler/targets/cuda/matrices/support.hpp"
#include "spate/runtime/backends/cuda/commands.hpp"
#include "spate/runtime/backends/cuda/compiler.hpp"
#include "spate/runtime/backends/cuda/pipeline.hpp"
#include "spate/runtime/backends/cuda/reservation.hpp"

namespace spate::backends::cuda {
namespace {

/// Their addresses take half of the 4 KiB that a kernel's arguments may.
constexpr uint32_t kMostBuffers = 256;

DeviceInfo describe(const Context& context, const Compiler& compiler) {
  const Api& api = context.api;
  std::array<char, 256> name{};
  api.check(api.cuDeviceGetName(name.data(), name.size() - 1, context.device), "cuDeviceGetName");
  size_t memory = 0;
  api.check(api.cuDeviceTotalMem(&memory, context.device), "cuDeviceTotalMem");

  Features features;
  for (const Feature feature : {Feature::F16, Feature::Storage16, Feature::Storage8, Feature::Int64, Feature::Subgroups,
                                Feature::DeviceAddresses}) {
    features.add(feature);
  }
  const auto get = [&](CUdevice_attribute which) { return context.attribute(which); };
  const int version = context.driver_version;
  return {
      .backend = Backend::Cuda,
      .name = name.data(),
      .driver = fmt::format("CUDA {}.{}, NVRTC {}", version / 1000, version % 1000 / 10, compiler.version()),
      .kind = DeviceKind::Gpu,
      .features = features,
      .smallest_subgroup = get(CU_DEVICE_ATTRIBUTE_WARP_SIZE),
      .largest_subgroup = get(CU_DEVICE_ATTRIBUTE_WARP_SIZE),
      .workgroup_bytes = get(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN),
      .workgroup_invocations = get(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
      .workgroup_size = {get(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X), get(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y),
                         get(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z)},
      .groups = {get(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X), get(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y),
                 get(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z)},
      .buffers = kMostBuffers,
      .view_bytes = memory,
      .memory_bytes = memory,
      .multiprocessors = get(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
  };
}

class Device final : public hal::Device {
 public:
  Device()
      : compiler_(context_.driver_version / 1000, cache_folder() / "cuda"),
        architecture_(10 * context_.attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                      context_.attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)) {
    info_ = describe(context_, compiler_);
    // Only Hopper has wgmma; its successors keep mma.sync.
    if (architecture_ >= 80) {
      info_.matrices = targets::cuda::matrix_support(architecture_ == 90 ? MatrixUnits::Wgmma : MatrixUnits::Mma);
    }
    traits_.allocation_bytes = info_.memory_bytes;
  }

  std::unique_ptr<hal::Memory> allocate(uint64_t bytes) override { return Memory::try_allocate(context_, bytes); }
  std::unique_ptr<hal::Memory> allocate_on_host(uint64_t bytes) override {
    return HostMemory::try_allocate(context_, bytes);
  }
  std::unique_ptr<hal::Memory> reserve(uint64_t bytes) override { return cuda::reserve(context_, bytes); }
  std::unique_ptr<hal::Resource> commit(const hal::Range& range) override { return cuda::commit(context_, range); }
  void finish() override {
    context_.api.check(context_.enter().cuStreamSynchronize(context_.stream), "waiting for the device");
  }

  std::optional<DriverMemory> driver_memory() const override {
    size_t free = 0;
    size_t total = 0;
    context_.api.check(context_.enter().cuMemGetInfo(&free, &total), "cuMemGetInfo");
    return DriverMemory{.total = total, .free = free, .allocated = context_.allocated};
  }
  // CUDA tells nothing until there is a context, and nothing by process. A second one shows what the first has taken.
  uint64_t measure_overhead() const override {
    const uint64_t before = driver_memory()->free;
    CUcontext second = nullptr;
    if (context_.api.create_context(&second, 0, context_.device) != CUDA_SUCCESS) return 0;
    size_t after = before;
    size_t total = 0;
    context_.api.cuMemGetInfo(&after, &total);
    context_.api.cuCtxDestroy(second);
    return before - std::min<uint64_t>(after, before);
  }

  // The driver moves pageable memory through bounded pinned staging of its own.
  void write(const hal::Range& to, std::span<const std::byte> bytes) override {
    const Api& api = context_.enter();
    api.check(api.cuMemcpyHtoDAsync(to.address(), bytes.data(), to.bytes, context_.stream), "cuMemcpyHtoDAsync");
    finish();
  }
  void read(const hal::Range& from, std::span<std::byte> bytes) override {
    const Api& api = context_.enter();
    api.check(api.cuMemcpyDtoHAsync(bytes.data(), from.address(), from.bytes, context_.stream), "cuMemcpyDtoHAsync");
    finish();
  }

  std::unique_ptr<hal::Pipeline> create_pipeline(const CompiledKernel& kernel, const Program& program) override {
    const bool specific = program.requirements.matrix_units == MatrixUnits::Wgmma;
    return std::make_unique<Pipeline>(context_, kernel.info, program,
                                      compiler_.cubin(program.code, architecture_, specific));
  }
  std::unique_ptr<hal::Commands> prepare(const hal::Plan& plan) override {
    return std::make_unique<Commands>(context_, plan);
  }

 private:
  Context context_;
  Compiler compiler_;
  uint32_t architecture_;
};

}  // namespace

std::unique_ptr<hal::Device> open(hal::Drivers drivers) {
  return drivers == hal::Drivers::Hardware ? std::make_unique<Device>() : nullptr;
}

}  // namespace spate::backends::cuda
