#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace spate {

/// What tuning found fastest for one decision on one device.
struct Winner {
  std::string device;  ///< See `device_key`.
  std::string driver;
  std::string subject;  ///< See Decision.
  std::string shape;
  /// The untuned choice at that shape. Where it is another, a guard or a host function has drawn a line between the
  /// shapes, and the winner says nothing.
  std::string usual;
  std::string option;
  std::vector<std::string> operations;  ///< The subjects of the kernels that were timed.
  uint64_t hash = 0;                    ///< `Registry::hash_of` those, at the time.
  double seconds = 0;

  bool operator==(const Winner&) const = default;
};

}  // namespace spate
