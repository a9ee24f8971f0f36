#include "spate/runtime/core/device.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdio>
#include <map>
#include <mutex>

#include "spate/compiler/base/fail.hpp"
#include "spate/runtime/backends/open.hpp"
#include "spate/runtime/core/detail/device_state.hpp"
#include "spate/runtime/core/detail/exit.hpp"
#include "spate/runtime/core/detail/trace.hpp"

namespace spate {
namespace {

using hal::Drivers;

/// The process's devices. Each kind of driver is tried once, and why it failed is kept.
class OpenDevices {
 public:
  static OpenDevices& instance() {
    static auto* const devices = new OpenDevices;  // Never destroyed, as users' static objects may hold buffers.
    return *devices;
  }

  DeviceListing describe(Backend backend) {
    const std::scoped_lock lock(mutex_);
    if (const DeviceState* state = open_any(backend)) return {.backend = backend, .info = state->info()};
    return {.backend = backend, .problem = slot(backend).problem};
  }

  Device& get(std::optional<Backend> backend) {
    const std::scoped_lock lock(mutex_);
    DeviceState* state = backend ? open_any(*backend) : open_best();
    if (state == nullptr && backend) fail("there is no {} device: {}", name_of(*backend), slot(*backend).problem);
    if (state == nullptr) fail("there is no device to run on{}", every_problem());
    if (state->backend().traits().software_driver && !std::exchange(told_of_software_, true)) {
      fmt::print(stderr, "note: no GPU driver found; using the software Vulkan driver, {}\n",
                 state->device().info().name);
    }
    return state->device();
  }

  Device& interpreter(uint32_t subgroup_size) {
    if (subgroup_size == backends::kUsualSubgroupSize) return get(Backend::Cpu);
    const std::scoped_lock lock(mutex_);
    std::unique_ptr<DeviceState>& state = other_interpreters_[subgroup_size];
    if (!state) state = std::make_unique<DeviceState>(backends::open_interpreter(subgroup_size));
    return state->device();
  }

 private:
  struct Slot {
    std::unique_ptr<DeviceState> state;
    std::array<bool, 2> tried{};  ///< For each kind of driver.
    std::string problem;
  };

  Slot& slot(Backend backend) { return slots_.at(std::to_underlying(backend)); }

  DeviceState* open(Backend backend, Drivers drivers) {
    Slot& found = slot(backend);
    if (found.state || std::exchange(found.tried[std::to_underlying(drivers)], true)) return found.state.get();
    try {
      if (auto device = backends::open(backend, drivers))
        found.state = std::make_unique<DeviceState>(std::move(device));
      detail::watch_for_exit();
    } catch (const Error& error) {
      if (found.problem != error.what())
        found.problem += fmt::format("{}{}", found.problem.empty() ? "" : "; ", error.what());
    }
    return found.state.get();
  }

  DeviceState* open_any(Backend backend) {
    DeviceState* state = open(backend, Drivers::Hardware);
    return state != nullptr ? state : open(backend, Drivers::Software);
  }

  DeviceState* open_best() {
    for (const Backend backend : kBackends) {
      DeviceState* state = open(backend, Drivers::Hardware);
      if (state != nullptr && state->device().info().kind == DeviceKind::Gpu) return state;
    }
    return open(Backend::Vulkan, Drivers::Software);
  }

  std::string every_problem() {
    std::string text;
    for (const Backend backend : kBackends) {
      if (!slot(backend).problem.empty()) text += fmt::format("\n  {}: {}", name_of(backend), slot(backend).problem);
    }
    return text;
  }

  std::mutex mutex_;
  std::array<Slot, kBackends.size()> slots_;
  std::map<uint32_t, std::unique_ptr<DeviceState>> other_interpreters_;
  bool told_of_software_ = false;
};

}  // namespace

Device& Device::shared(std::optional<Backend> backend) { return OpenDevices::instance().get(backend); }

Device& Device::interpreter(uint32_t subgroup_size) {
  if (!std::has_single_bit(subgroup_size) || subgroup_size < 4 || subgroup_size > 128) {
    fail("a subgroup size of {} isn't a power of two from 4 to 128", subgroup_size);
  }
  return OpenDevices::instance().interpreter(subgroup_size);
}

std::vector<DeviceListing> Device::list() {
  std::vector<DeviceListing> listings;
  listings.reserve(kBackends.size());
  for (const Backend backend : kBackends) listings.push_back(OpenDevices::instance().describe(backend));
  return listings;
}

const DeviceInfo& Device::info() const { return state_.info(); }

Buffer Device::allocate(uint64_t bytes) { return {state_.pool().allocate(bytes), 0, bytes}; }

Buffer Device::allocate_on_host(uint64_t bytes) {
  std::unique_ptr<hal::Memory> memory;
  if (bytes != 0 && bytes <= info().view_bytes) memory = state_.backend().allocate_on_host(bytes);
  return memory ? Buffer(state_.pool().wrap(std::move(memory)), 0, bytes) : allocate(bytes);
}

std::optional<DriverMemory> Device::driver_memory() const { return state_.backend().driver_memory(); }

uint64_t Device::measure_overhead() const { return state_.backend().measure_overhead(); }

void Device::trim() { state_.pool().trim(); }

MemoryStats Device::memory() const { return state_.pool().stats(); }

void Device::write(const Buffer& to, std::span<const std::byte> bytes) {
  const hal::Range range = state_.range_of(to, "write: the destination");
  if (bytes.size() > range.bytes) fail("cannot write {} bytes to a view of {} bytes", bytes.size(), range.bytes);
  if (bytes.empty()) return;
  const detail::Traced traced("write");
  const std::span<std::byte> mapped = range.memory->mapped();
  if (mapped.empty()) return state_.backend().write(range.part(0, bytes.size()), bytes);
  state_.backend().finish();
  std::ranges::copy(bytes, mapped.subspan(range.offset).begin());
}

void Device::read(const Buffer& from, std::span<std::byte> bytes) {
  const hal::Range range = state_.range_of(from, "read: the source");
  if (bytes.size() > range.bytes) fail("cannot read {} bytes from a view of {} bytes", bytes.size(), range.bytes);
  if (bytes.empty()) return;
  const detail::Traced traced("read");
  const std::span<const std::byte> mapped = range.memory->mapped();
  if (mapped.empty()) return state_.backend().read(range.part(0, bytes.size()), bytes);
  state_.backend().finish();
  std::ranges::copy(mapped.subspan(range.offset, bytes.size()), bytes.begin());
}

}  // namespace spate
