#include "spate/compiler/targets/describe_file.hpp"

#include <algorithm>
#include <utility>

#include "spate/compiler/ir/walk.hpp"
#include "spate/compiler/passes/globals.hpp"
#include "spate/compiler/targets/spirv/vulkan_needs.hpp"

namespace spate::targets {
namespace {

using ir::Op;

/// Runs, tiles and matrices are moved in pieces of up to this size.
constexpr uint32_t kWidestAccess = 16;

std::map<uint32_t, uint32_t> view_alignments(const ir::Module& module, const Program& program,
                                             const EmitOptions& options) {
  // With no element offset to find a view's first byte, one that is held as words starts on a word.
  const bool addresses_words = program.requirements.features.has(Feature::DeviceAddresses) &&
                               !(options.features.storage16 && options.features.storage8);
  std::map<uint32_t, uint32_t> alignments;
  for (const ir::GlobalId id : passes::used_globals(module, ir::Space::Buffer)) {
    const uint32_t own = module.types.alignment_of(module[module[id].type].element);
    alignments[module[id].parameters[0]] = std::max(own, addresses_words ? 4U : 1U);
  }
  ir::walk(module, [&](ir::ValueId id) {
    constexpr std::array kWide{Op::LoadRun, Op::StoreRun, Op::TileLoad, Op::TileStore, Op::MatrixLoad, Op::MatrixStore};
    if (!std::ranges::contains(kWide, module[id].op)) return;
    const ir::Value& root = module[ir::root_of(module, module[id].operands[0])];
    if (module[root.type].space != ir::Space::Buffer) return;
    uint32_t& alignment = alignments[module[root.global()].parameters[0]];
    alignment = std::max(alignment, kWidestAccess);
  });
  return alignments;
}

void add_webgpu_needs(KernelFile& file, const ir::Module& module, const EmitOptions& options) {
  const Features& features = file.program.requirements.features;
  file.api.name = options.browser ? "webgpu" : "wgpu";
  if (features.has(Feature::F16)) file.api.features.emplace_back("shader-f16");
  if (features.has(Feature::Subgroups)) {
    file.api.features.emplace_back("subgroups");
    const auto [x, y, z] = module.workgroup_size;
    file.workgroup_size = {x * y * z, 1, 1};
  }
  ir::walk(module, [&](ir::ValueId id) {
    file.integer_dot |= options.features.integer_dot && (module[id].op == Op::Dot4U8 || module[id].op == Op::Dot4I8);
  });
  if (file.integer_dot) file.api.extensions.emplace_back("packed_4x8_integer_dot_product");
}

void add_cuda_needs(KernelFile& file) {
  const MatrixUnits units = file.program.requirements.matrix_units;
  file.api = {.name = "cuda",
              .version = units == MatrixUnits::Wgmma ? "sm_90a"
                         : units == MatrixUnits::Mma ? "sm_80"
                                                     : ""};
}

}  // namespace

KernelFile describe_file(const ir::Module& module, Output output, Program program, const EmitOptions& options) {
  KernelFile file{.output = output, .program = std::move(program), .workgroup_size = module.workgroup_size};
  file.view_alignments = view_alignments(module, file.program, options);
  switch (file.program.target) {
    case Target::Spirv: spirv::add_vulkan_needs(file); break;
    case Target::Wgsl: add_webgpu_needs(file, module, options); break;
    case Target::Cuda: add_cuda_needs(file); break;
  }
  return file;
}

}  // namespace spate::targets
