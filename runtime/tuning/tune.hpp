#pragma once

#include <functional>
#include <string>
#include <vector>

#include "spate/runtime/registry/ways.hpp"

namespace spate {

/// Work to tune for, with its buffers. `record` is called many times, and from several threads at once.
struct Workload {
  std::string dtype;
  Recipe record;
  std::function<void()> reset;  ///< Gives the buffers their first content.
  std::function<void()> check;  ///< After one run from that content; throws an Error when the result is wrong.
};

/// One way of doing the work.
struct Attempt {
  std::string way;  ///< See Way::name.
  double seconds = 0;
  std::string error;  ///< Why it has no time.
};

struct TuneResult {
  std::vector<Attempt> attempts;  ///< In order, the registry's own way first.
  size_t best = 0;
  std::vector<Winner> winners;  ///< For each decision of the best way that had several options.

  bool has_errors() const;
};

/// Gives the seconds that a recording takes, as `Timer::time` does.
using Stopwatch = std::function<double(Recording&)>;

/// Checks and then times the work with each legal option of each of its decisions, settling one decision at a time. An
/// implementation is timed with the best kernels for it. The registry's own option stays unless another is over 2%
/// faster, so give it a registry with no winners. Throws an Error when no way gives a right result.
TuneResult tune(Device& device, const Registry& registry, const Workload& work, const Stopwatch& stopwatch);

/// A line for each attempt.
std::string to_text(const TuneResult& result);

}  // namespace spate
