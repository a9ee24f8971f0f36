#include "spate/compiler/package/outputs.hpp"

#include <utility>

namespace spate {

std::string_view name_of(Output output) {
  constexpr std::array<std::string_view, kOutputs.size()> kNames{"spirv", "wgsl", "cuda", "msl", "hlsl", "glsl"};
  return kNames.at(std::to_underlying(output));
}

std::optional<Output> output_named(std::string_view name) {
  for (const Output output : kOutputs) {
    if (name_of(output) == name) return output;
  }
  return std::nullopt;
}

std::optional<Target> as_target(Output output) { return target_named(name_of(output)); }

}  // namespace spate
