#pragma once

#include "spate/compiler/package/kernel.hpp"

namespace spate {

/// A compiled kernel with the pipelines made from it so far. Copies are cheap, share them, and are safe across threads.
class Kernel {
 public:
  explicit Kernel(CompiledKernel compiled);

  const KernelInfo& info() const;
  const CompiledKernel& compiled() const;
};

}  // namespace spate
