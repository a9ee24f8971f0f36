#include "spate/compiler/targets/emit.hpp"

#include <algorithm>
#include <utility>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/targets/common/pipeline.hpp"
#include "spate/compiler/targets/cuda/emit_cuda.hpp"
#include "spate/compiler/targets/spirv/emit_spirv.hpp"
#include "spate/compiler/targets/wgsl/emit_wgsl.hpp"

namespace spate::targets {
namespace {

void check_parameters(const ir::Module& module, std::string_view option, std::span<const uint32_t> parameters,
                      ir::Space space) {
  for (const uint32_t parameter : parameters) {
    const bool found = std::ranges::any_of(module.globals, [&](const ir::Global& global) {
      return global.space == space && std::ranges::contains(global.parameters, parameter);
    });
    if (!found) {
      fail("{}: {} names parameter {}, which isn't a {}", module.attributes.id(), option, parameter,
           space == ir::Space::Buffer ? "buffer" : "uniform");
    }
  }
}

}  // namespace

Program emit(const ir::ValidModule& module, Target target, const EmitOptions& options) {
  check_parameters(*module, "dynamic_uniforms", options.dynamic_uniforms, ir::Space::Uniform);
  check_parameters(*module, "unaligned_buffers", options.unaligned_buffers, ir::Space::Buffer);
  for (const std::vector<uint32_t>& set : options.shared_bindings) {
    check_parameters(*module, "shared_bindings", set, ir::Space::Buffer);
  }
  check_parameters(*module, "aliased_buffers", options.aliased_buffers, ir::Space::Buffer);
  ir::Module copy = copy_for_target(module);
  switch (target) {
    case Target::Spirv: return emit_spirv(std::move(copy), options);
    case Target::Wgsl: return emit_wgsl(std::move(copy), options);
    case Target::Cuda: return emit_cuda(std::move(copy), options);
  }
  bug("target {} doesn't exist", std::to_underlying(target));
}

}  // namespace spate::targets
