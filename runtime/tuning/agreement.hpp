#pragma once

#include <string>
#include <vector>

#include "spate/runtime/core/recorder.hpp"

namespace spate {

/// The `reset` and `check` of a workload that has no reference: each way must give what the first one gave.
class Agreement {
 public:
  struct Output {
    std::string name;
    Buffer buffer;
    Scalar scalar = Scalar::F32;
    /// A float may be off by this much of its size plus the output's root mean square. With 0, and for integers, the
    /// bits must be the same, though any NaN stands for another.
    double tolerance = 0;
  };

  /// Takes the outputs' present content for their first.
  Agreement(Device& device, std::vector<Output> outputs);

  void reset();
  /// The first call keeps what the outputs hold. Later ones throw an Error that tells of the elements that differ.
  void check();

 private:
  Device& device_;
  std::vector<Output> outputs_;
  Recording restore_;
  std::vector<std::vector<std::byte>> expected_;
};

/// What summing in another order, and rounding to the type, may change.
double usual_tolerance(Scalar scalar);

}  // namespace spate
