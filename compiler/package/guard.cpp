#include "spate/compiler/package/guard.hpp"

#include <fmt/ranges.h>

namespace spate {

std::optional<std::string> guard_objection(const KernelInfo& kernel, const UniformReader& uniform) {
  if (!kernel.guard || kernel.guard->holds(uniform)) return std::nullopt;
  std::vector<std::string> values;
  for (const GridStep& step : kernel.guard->steps) {
    if (step.op != GridOp::Uniform) continue;
    const auto [index, component, unused] = step.operands;
    const Parameter& parameter = kernel.parameters.at(index);
    const std::string part = parameter.components > 1 ? fmt::format("[{}]", component) : "";
    values.push_back(fmt::format("{}{}={}", parameter.name, part, uniform(index, component)));
  }
  if (values.empty()) return "its guard never holds";
  return fmt::format("its guard doesn't hold for {}", fmt::join(values, ", "));
}

}  // namespace spate
