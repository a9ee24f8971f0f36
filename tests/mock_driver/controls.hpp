#pragma once

#include <atomic>
#include <cstdint>

namespace spate::test {

/// The content of the file that $SPATE_MOCK_DRIVER names, which the driver and a test both map. mock_driver.py has the
/// same fields.
struct DriverControls {
  std::atomic<uint64_t> total;   ///< The device's bytes.
  std::atomic<uint64_t> others;  ///< Those that other programs hold.
  std::atomic<uint64_t> held;    ///< The driver's count of this process's.
  std::atomic<uint64_t> peak;
  std::atomic<uint64_t> refuse_allocations;  ///< All, whatever it reports as free.
  /// Counts down with each submission. The one that finds 1 does nothing, and reports success.
  std::atomic<uint64_t> drop_submission;
  std::atomic<uint64_t> lost;  ///< Every submission fails, until a process loads the driver anew.
};

}  // namespace spate::test
