#include "spate/compiler/package/kernel.hpp"

#include <algorithm>

namespace spate {

const Program* CompiledKernel::program(Target target) const {
  const auto found = std::ranges::find(programs, target, &Program::target);
  return found != programs.end() ? &*found : nullptr;
}

}  // namespace spate
