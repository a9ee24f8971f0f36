#pragma once

#include <optional>

#include "spate/compiler/package/kernel.hpp"

namespace spate {

/// A u32 uniform that a launch may leave out, as it follows from a buffer `x`: `has_x` is whether that isn't none, and
/// `x_bytes` is the size of its view.
struct Implied {
  const Parameter* buffer;
  bool is_size;
};
std::optional<Implied> implied_by_buffer(const KernelInfo& kernel, const Parameter& uniform);

}  // namespace spate
