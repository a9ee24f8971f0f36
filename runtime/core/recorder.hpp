#pragma once

#include <cstddef>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "spate/runtime/core/argument.hpp"
#include "spate/runtime/core/device.hpp"
#include "spate/runtime/core/kernel.hpp"

namespace spate {

/// A copy to the host that is part of a recording.
struct Readback {
  uint64_t offset = 0;
  uint64_t bytes = 0;
};

struct RecordingStats {
  uint32_t dispatches = 0;
  uint32_t barriers = 0;
};

/// One dispatch, copy, zeroing or readback of a profiled replay.
struct StepTime {
  std::optional<Kernel> kernel;  ///< Of a dispatch.
  std::string_view action;       ///< "dispatch", "copy", "zero" or "read".
  Groups groups{};               ///< Of a dispatch.
  uint64_t bytes = 0;            ///< Moved, or in the views that a dispatch uses.
  double start = 0;              ///< In seconds on the device, from the first step's start.
  double seconds = 0;
};

/// Finished work, which can be replayed: a command buffer, or a CUDA graph. It keeps its buffers alive, and serves one
/// thread at a time. Destroying it waits for a replay that is still running.
class Recording {
 public:
  /// One that holds nothing, to be assigned to.
  Recording();
  Recording(Recording&&) noexcept;
  Recording& operator=(Recording&&) noexcept;
  ~Recording();

  /// For the replays that follow.
  template <typename T>
  void set(const Dynamic<T>& uniform, const std::type_identity_t<T>& value) {
    set_value(uniform, uniform_value(value));
  }
  void set_value(const DynamicSlot& uniform, const UniformValue& value);

  /// Starts a replay, after the last one has ended.
  void submit();
  /// Throws an Error when the replay failed, or the driver dropped part of it.
  void wait();
  void run() {
    submit();
    wait();
  }

  /// What the last replay read back; waits for it.
  std::span<const std::byte> result(const Readback& readback);
  /// The device's time for the last replay, where the back end can measure it; waits for it.
  std::optional<double> seconds();
  /// Does the work once more, one step at a time with a device timestamp between steps. `result` and `seconds` still
  /// tell of the last replay. Throws an Error when the device has no timestamps.
  std::vector<StepTime> profile();
  RecordingStats stats() const;
  /// In the order of their dispatches.
  const std::vector<Kernel>& kernels() const;

 private:
  friend class Recorder;
  struct State;
  State& state() const;

  std::unique_ptr<State> state_;
};

/// Checks and collects work, and orders only the steps that touch the same bytes with one of them writing.
/// It serves one thread at a time.
class Recorder {
 public:
  explicit Recorder(Device& device);
  Recorder(Recorder&&) noexcept;
  Recorder& operator=(Recorder&&) noexcept;
  ~Recorder();

  Device& device() const;

  template <typename T>
  Dynamic<T> dynamic(const T& initial = {}) {
    return {dynamic_slot(uniform_value(initial))};
  }
  DynamicSlot dynamic_slot(const UniformValue& initial);

  /// Arguments go by name. `groups` is needed when the kernel declares no grid, and overrides one that it declares.
  /// Throws an Error that names the kernel, the parameter and the values, and then has recorded nothing.
  void dispatch(const Kernel& kernel, std::span<const Argument> arguments, std::optional<Groups> groups = std::nullopt);
  void dispatch(const Kernel& kernel, std::initializer_list<Argument> arguments,
                std::optional<Groups> groups = std::nullopt) {
    dispatch(kernel, std::span(arguments), groups);
  }
  /// The views are of one size, and don't overlap.
  void copy(const Buffer& from, const Buffer& to);
  void zero(const Buffer& buffer);
  Readback read(const Buffer& buffer);

  /// Leaves the recorder empty.
  Recording finish();

 private:
  struct State;

  std::unique_ptr<State> state_;
};

}  // namespace spate
