#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "spate/compiler/package/kernel.hpp"
#include "spate/runtime/base/device_errors.hpp"
#include "spate/runtime/base/device_info.hpp"
#include "spate/runtime/hal/plan.hpp"

namespace spate::hal {

/// A plan, ready to replay. It serves one thread at a time, which calls `submit` and `wait` by turns.
class Commands : public Resource {
 public:
  /// Starts after all work that was submitted to the device before.
  virtual void submit(const Inputs& inputs) = 0;
  /// Throws an Error unless the device has shown that the replay ran to its end.
  virtual void wait() = 0;

  // Both are of the last replay, which has been waited for.
  virtual std::span<const std::byte> readback() = 0;
  /// The seconds from the start to each of the plan's timestamps; none where the device has no clock.
  virtual std::vector<double> timestamps() = 0;
};

/// What the layer above needs to know of a device, and its users don't.
struct Traits {
  uint64_t allocation_bytes = 0;  ///< The largest Memory.
  uint64_t binding_bytes = 0;     ///< The most that a storage binding spans.
  uint32_t binding_alignment = 16;
  bool prefers_bindings = false;    ///< To device addresses, where it has both.
  bool hazards_by_binding = false;  ///< A checker is watching, which sees bindings and not the views inside them.
  bool software_driver = false;     ///< It stands in for a GPU, which the user should be told.
  bool slow_matrix_units = false;   ///< Plain code is faster, so they are used only on request.
};

/// A back end's device. It takes only checked work, is called from many threads, and outlives all that it makes.
class Device : public Resource {
 public:
  const DeviceInfo& info() const { return info_; }
  const Traits& traits() const { return traits_; }

  /// Null when the device is out of memory.
  virtual std::unique_ptr<Memory> allocate(uint64_t bytes) = 0;
  /// Host memory that kernels can read. Null when there is no room, or no such memory.
  virtual std::unique_ptr<Memory> allocate_on_host(uint64_t /*bytes*/) { return nullptr; }
  /// Addresses with no memory behind them. Null when the device can't do that.
  virtual std::unique_ptr<Memory> reserve(uint64_t /*bytes*/) { return nullptr; }
  /// Puts memory behind whole granules of a reservation, until the result is destroyed. Null when the device is out of
  /// memory.
  virtual std::unique_ptr<Resource> commit(const Range& /*range*/) { return nullptr; }
  /// Comes before such results are destroyed, once for any row of them. No work may be using the range.
  virtual void uncommit(const Range& /*range*/) noexcept {}
  /// Waits for all submitted work. Only a device that reserves or maps memory needs it.
  virtual void finish() {}

  virtual std::optional<DriverMemory> driver_memory() const { return std::nullopt; }
  /// What the driver holds for this process besides what the back end has allocated.
  virtual uint64_t measure_overhead() const { return 0; }

  /// Both take any alignment, start after all submitted work, and have ended when they return.
  virtual void write(const Range& to, std::span<const std::byte> bytes) = 0;
  virtual void read(const Range& from, std::span<std::byte> bytes) = 0;

  /// `program` is the kernel's code for this launch. A back end with no target gets an empty one, and reads the IR.
  virtual std::unique_ptr<Pipeline> create_pipeline(const CompiledKernel& kernel, const Program& program) = 0;
  virtual std::unique_ptr<Commands> prepare(const Plan& plan) = 0;

 protected:
  DeviceInfo info_;
  Traits traits_;
};

/// Which kind of driver a back end should open. It throws an Error that says why when it has none of that kind.
enum class Drivers : uint8_t { Hardware, Software };

}  // namespace spate::hal
