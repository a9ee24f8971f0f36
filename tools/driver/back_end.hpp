#pragma once

#include <vector>

#include "spate/compiler/ir/validate.hpp"
#include "spate/tools/driver/compile.hpp"

namespace spate::driver {

struct Emitted {
  const ir::Module* module = nullptr;
  CompiledKernel kernel;
};

/// Describes, serialises and emits each module, on every core. Gives the sound kernels and reports the faults of the
/// others, both in the modules' order.
std::vector<Emitted> emit_all(const std::vector<ir::ValidModule>& modules, const Options& options,
                              Diagnostics& diagnostics);

}  // namespace spate::driver
