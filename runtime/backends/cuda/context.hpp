#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>

#include "spate/runtime/backends/cuda/driver.hpp"

namespace spate::backends::cuda {

/// The first device's primary context, and the one stream on which all work runs.
class Context {
 public:
  Context();

  /// The API, with the context made current on the calling thread.
  const Api& enter() const;
  /// The same for destructors, which have no one to tell of a failure.
  const Api& enter_quietly() const noexcept;
  uint32_t attribute(CUdevice_attribute which) const;

  const Api api;
  int driver_version = 0;  ///< 12080 is 12.8.
  CUdevice device = 0;
  CUcontext handle = nullptr;
  CUstream stream = nullptr;
  /// Keeps a launch and the events round it together on the stream.
  mutable std::mutex stream_mutex;
  /// The device's bytes that are allocated, rounded as the driver rounds them.
  mutable std::atomic<uint64_t> allocated = 0;
};

}  // namespace spate::backends::cuda
