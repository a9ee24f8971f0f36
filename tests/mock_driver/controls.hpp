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
  /// Each counts down with every such call, and the call that finds 1 goes wrong.
  std::atomic<uint64_t> refuse_allocation;
  std::atomic<uint64_t> drop_submission;  ///< It does nothing, and reports success.
  std::atomic<uint64_t> lost;             ///< Every submission fails, until a process loads the driver anew.
};

}  // namespace spate::test
