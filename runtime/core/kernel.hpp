#pragma once

#include <memory>

#include "spate/compiler/package/kernel.hpp"

namespace spate {

class KernelState;

/// A compiled kernel with the pipelines made from it so far. Copies are cheap, share them, and are safe across threads.
class Kernel {
 public:
  explicit Kernel(CompiledKernel compiled);

  const KernelInfo& info() const;
  const CompiledKernel& compiled() const;

 private:
  friend class KernelState;

  std::shared_ptr<KernelState> state_;
};

}  // namespace spate
