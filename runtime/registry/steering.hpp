#pragma once

#include <functional>
#include <string>
#include <vector>

#include "spate/runtime/registry/registry.hpp"

namespace spate {

/// A choice that the registry is about to make.
struct Decision {
  /// A query, such as "ml/matmul/*/f16"; or the operation of a `launch_one_of` with its dtype, "matmul/f16".
  std::string subject;
  std::string shape;  ///< See `shape_class`.
  /// All that are legal: kernels' ids, or implementations such as "matmul:split_k".
  std::vector<std::string> options;
  size_t own = 0;  ///< The one that the registry would take.
  bool of_kernels = true;
  bool recorded = true;  ///< False when a host function only asks which kernel it would get.
};

/// Takes a registry's decisions for it.
struct Steering {
  /// Gives an index into the options.
  std::function<size_t(const Decision&)> choose;
  /// Optional. These kernels are options wherever they can run, as if they were named, and come last.
  std::function<bool(const KernelInfo&)> admits;
  /// Launches decide, and record nothing.
  bool dry = false;
};

/// The back end, the device's name and its matrix units, since each changes which kernel is fastest.
std::string device_key(const DeviceInfo& device);

}  // namespace spate
