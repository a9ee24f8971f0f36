#include "spate/compiler/package/implied.hpp"

namespace spate {

std::optional<Implied> implied_by_buffer(const KernelInfo& kernel, const Parameter& uniform) {
  if (uniform.kind != ParameterKind::Uniform || uniform.type != "u32") return std::nullopt;
  for (const Parameter& buffer : kernel.parameters) {
    if (buffer.kind != ParameterKind::Buffer) continue;
    const bool is_size = uniform.name == buffer.name + "_bytes";
    if (is_size || uniform.name == "has_" + buffer.name) return Implied{&buffer, is_size};
  }
  return std::nullopt;
}

}  // namespace spate
