#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "spate/runtime/base/device_errors.hpp"
#include "spate/runtime/core/buffer.hpp"
#include "spate/runtime/core/device_info.hpp"

namespace spate {

/// One back end's device, or the reason that it has none.
struct DeviceListing {
  Backend backend = Backend::Vulkan;
  std::optional<DeviceInfo> info;
  std::string problem;
};

/// What a device's pool holds, in bytes.
struct MemoryStats {
  uint64_t used = 0;
  uint64_t idle = 0;
};

class DeviceState;

/// Every method may be called from any thread. Work runs in the order in which it was submitted.
class Device {
 public:
  /// The process's one device of a back end, opened on first use; with no back end, the best one present.
  /// Throws an Error that says why there is none.
  static Device& shared(std::optional<Backend> backend = std::nullopt);
  /// The `cpu` back end with subgroups of that size, a power of two from 4 to 128. A kernel's fault is thrown, as a
  /// SourceError, from Recording::submit.
  static Device& interpreter(uint32_t subgroup_size);
  static std::vector<DeviceListing> list();

  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;

  const DeviceInfo& info() const;

  /// From the pool, with undefined content. It goes back when its last view and the work that uses it are gone.
  Buffer allocate(uint64_t bytes);
  /// The host's memory, for a large table of which kernels read little; the device's own where it can't reach that.
  Buffer allocate_on_host(uint64_t bytes);
  /// Gives the pool's idle memory back to the driver.
  void trim();
  MemoryStats memory() const;
  /// None where the driver doesn't tell.
  std::optional<DriverMemory> driver_memory() const;
  /// What the driver holds for this process besides the back end's allocations. On CUDA it takes a second context's
  /// time and memory, so ask once.
  uint64_t measure_overhead() const;

  /// Both start at the first byte of the view, come after all submitted work, and have ended when they return.
  void write(const Buffer& to, std::span<const std::byte> bytes);
  void read(const Buffer& from, std::span<std::byte> bytes);

  template <typename T>
  BufferOf<T> allocate(uint64_t count) {
    return BufferOf<T>(allocate(bytes_for(count, sizeof(T))));
  }
  template <typename T>
  BufferOf<T> upload(const std::vector<T>& values) {
    BufferOf<T> buffer = allocate<T>(values.size());
    write(buffer, std::as_bytes(std::span(values)));
    return buffer;
  }
  template <typename T>
  std::vector<T> download(const BufferOf<T>& buffer) {
    std::vector<T> values(buffer.size());
    read(buffer, std::as_writable_bytes(std::span(values)));
    return values;
  }

 private:
  friend class DeviceState;
  explicit Device(DeviceState& state) : state_(state) {}

  DeviceState& state_;
};

}  // namespace spate
