#include "spate/runtime/backends/cpu/device.hpp"

#include <algorithm>
#include <chrono>
#include <mutex>

#include <unistd.h>

#include "spate/runtime/backends/cpu/memory.hpp"
#include "spate/runtime/backends/cpu/pipeline.hpp"

namespace spate::backends::cpu {
namespace {

/// Does all of its work in `submit`, one step after another.
class Commands final : public hal::Commands {
 public:
  Commands(const hal::Plan& plan, std::mutex& queue) : plan_(plan), queue_(queue), readback_(plan.readback_bytes) {}

  void submit(const hal::Inputs& inputs) override {
    const std::scoped_lock lock(queue_);
    const auto start = std::chrono::steady_clock::now();
    timestamps_.clear();
    for (const hal::Step& step : plan_.steps) {
      run(step.action, inputs);
      if (!plan_.profiled && &step != &plan_.steps.back()) continue;
      timestamps_.push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    }
  }
  void wait() override {}
  std::span<const std::byte> readback() override { return readback_; }
  std::vector<double> timestamps() override { return timestamps_; }

 private:
  void run(const hal::Action& action, const hal::Inputs& inputs) {
    if (const auto* dispatch = std::get_if<hal::Dispatch>(&action)) {
      static_cast<const Pipeline*>(dispatch->pipeline)->run(*dispatch, inputs);
    } else if (const auto* copy = std::get_if<hal::Copy>(&action)) {
      std::ranges::copy(Memory::bytes_of(copy->from), Memory::bytes_of(copy->to).begin());
    } else if (const auto* read = std::get_if<hal::Read>(&action)) {
      std::ranges::copy(Memory::bytes_of(read->from), &readback_[read->offset]);
    } else {
      std::ranges::fill(Memory::bytes_of(std::get<hal::Zero>(action).range), std::byte{0});
    }
  }

  const hal::Plan& plan_;
  std::mutex& queue_;
  std::vector<std::byte> readback_;
  std::vector<double> timestamps_;
};

class Device final : public hal::Device {
 public:
  explicit Device(uint32_t subgroup_size) {
    const auto memory = static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
    // The limits are the most generous of any GPU's, so that every kernel can be checked.
    info_ = {.backend = Backend::Cpu,
             .name = "the checking interpreter",
             .driver = "Spate",
             .kind = DeviceKind::Cpu,
             .features = {.bits = (uint64_t{1} << kFeatureCount) - 1},
             .smallest_subgroup = subgroup_size,
             .largest_subgroup = subgroup_size,
             .workgroup_bytes = 256 << 10,
             .workgroup_invocations = 1024,
             .workgroup_size = {1024, 1024, 1024},
             .groups = {UINT32_MAX, UINT32_MAX, UINT32_MAX},
             .buffers = UINT16_MAX,
             .view_bytes = memory / 2,
             .memory_bytes = memory};
    traits_ = {.allocation_bytes = memory / 2, .binding_bytes = memory / 2};
  }

  std::unique_ptr<hal::Memory> allocate(uint64_t bytes) override {
    try {
      return std::make_unique<Memory>(bytes);
    } catch (const std::bad_alloc&) {
      return nullptr;
    }
  }
  void write(const hal::Range& to, std::span<const std::byte> bytes) override {
    const std::scoped_lock lock(queue_);
    std::ranges::copy(bytes, Memory::bytes_of(to).begin());
  }
  void read(const hal::Range& from, std::span<std::byte> bytes) override {
    const std::scoped_lock lock(queue_);
    std::ranges::copy(Memory::bytes_of(from), bytes.begin());
  }
  std::unique_ptr<hal::Pipeline> create_pipeline(const CompiledKernel& kernel, const Program& /*program*/) override {
    return std::make_unique<Pipeline>(kernel, info_.smallest_subgroup);
  }
  std::unique_ptr<hal::Commands> prepare(const hal::Plan& plan) override {
    return std::make_unique<Commands>(plan, queue_);
  }

 private:
  std::mutex queue_;
};

}  // namespace

std::unique_ptr<hal::Device> open(uint32_t subgroup_size) { return std::make_unique<Device>(subgroup_size); }

}  // namespace spate::backends::cpu
