#pragma once

#include <vector>

#include "spate/tools/bench/kernels/frame/selection.hpp"

namespace spate::bench {

/// A job on a device, with its data and the results that it should give.
class Trial {
 public:
  /// `samples` elements of each output are checked. Throws an Error when the shape doesn't suit the benchmark.
  Trial(const Job& job, Device& device, uint32_t samples);

  const Case& work() const { return case_; }
  /// Gives every tensor its first content.
  void reset() const;
  /// After one run from that content. Throws an Error that says what is wrong.
  void check() const;

 private:
  struct Samples {
    std::vector<uint64_t> indices;
    std::vector<double> expected;
  };

  Case case_;
  std::vector<Samples> samples_;  ///< For each expectation.
};

}  // namespace spate::bench
