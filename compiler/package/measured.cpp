#include "spate/compiler/package/measured.hpp"

#include <algorithm>

namespace spate {

const Parameter* buffer_measured_by(const KernelInfo& kernel, const Parameter& uniform) {
  if (uniform.kind != ParameterKind::Uniform || uniform.scalar != Scalar::U32 || uniform.components != 1)
    return nullptr;
  const auto found = std::ranges::find_if(kernel.parameters, [&](const Parameter& buffer) {
    return buffer.kind == ParameterKind::Buffer && buffer.name + "_bytes" == uniform.name;
  });
  return found != kernel.parameters.end() ? &*found : nullptr;
}

}  // namespace spate
