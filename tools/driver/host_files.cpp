#include "spate/tools/driver/host_files.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include <fmt/format.h>

#include "spate/compiler/base/text.hpp"
#include "spate/compiler/ir/walk.hpp"
#include "spate/compiler/targets/cross/emit_cross.hpp"
#include "spate/compiler/targets/cuda/matrices/support.hpp"
#include "spate/compiler/targets/describe_file.hpp"

namespace spate::driver {
namespace {

std::map<std::string, uint32_t> buffers_by_name(const ir::Module& module) {
  std::map<std::string, uint32_t> buffers;
  for (const ir::Global& global : module.globals) {
    if (global.space == ir::Space::Buffer) buffers[global.name] = global.parameters[0];
  }
  return buffers;
}

/// Buffers that are only read may overlap on every target.
bool writes_any_of(const ir::Module& module, const std::vector<uint32_t>& parameters) {
  const std::vector<ir::GlobalUse> uses = ir::global_uses(module, module.entry);
  for (ir::GlobalId id{0}; id.index < uses.size(); ++id.index) {
    if (module[id].space != ir::Space::Buffer || !uses[id.index].writes) continue;
    if (std::ranges::contains(parameters, module[id].parameters[0])) return true;
  }
  return false;
}

AllowedFeatures features_for(Output output, const HostOptions& host) {
  if (host.features) return *host.features;
  AllowedFeatures features;
  if (output != Output::Spirv || !host.spirv_minor_version) return features;
  for (const FeatureSwitch& feature : kFeatureSwitches) {
    features.*feature.allowed = feature.core_since <= *host.spirv_minor_version;
  }
  return features;
}

void check_aliases(const std::vector<ir::ValidModule>& modules, const HostOptions& host, Diagnostics& diagnostics) {
  std::vector<std::string> buffers;
  for (const ir::ValidModule& module : modules) buffers.append_range(std::views::keys(buffers_by_name(*module)));
  for (const std::string& name : std::set<std::string>(std::from_range, std::views::join(host.aliases))) {
    if (std::ranges::contains(buffers, name)) continue;
    const auto meant = closest_word(name, buffers);
    diagnostics.error({}, fmt::format("--alias names `{}`, which is a buffer of no kernel{}", name,
                                      meant ? fmt::format("; did you mean `{}`?", *meant) : ""));
  }
}

}  // namespace

void check_host_options(const std::vector<ir::ValidModule>& modules, const HostOptions& host,
                        Diagnostics& diagnostics) {
  // After an error, the buffer that is missing may be the faulty kernel's.
  if (!diagnostics.has_errors()) check_aliases(modules, host, diagnostics);
  for (const Output output : host.outputs) {
    if (can_write(output)) continue;
    diagnostics.error(
        {}, fmt::format("the target {} needs SPIRV-Cross, and this spate was built without it", name_of(output)));
  }
}

bool can_write(Output output) { return as_target(output) || targets::has_spirv_cross(); }

std::vector<std::vector<uint32_t>> aliases_of(const ir::Module& module, const HostOptions& host) {
  const std::map<std::string, uint32_t> buffers = buffers_by_name(module);
  std::vector<std::vector<uint32_t>> sets;
  for (const std::vector<std::string>& names : host.aliases) {
    std::set<uint32_t> members;
    for (const std::string& name : names) {
      if (const auto found = buffers.find(name); found != buffers.end()) members.insert(found->second);
    }
    std::erase_if(sets, [&](const std::vector<uint32_t>& earlier) {
      const bool joins = std::ranges::find_first_of(earlier, members) != earlier.end();
      if (joins) members.insert_range(earlier);
      return joins;
    });
    if (members.size() > 1) sets.emplace_back(std::from_range, members);
  }
  std::ranges::sort(sets);
  return sets;
}

targets::EmitOptions emit_options_for(const ir::Module& module, Output output, const HostOptions& host) {
  targets::EmitOptions how{.plain_interface = host.plain_interface};
  if (output == Output::Cuda) {
    if (host.cuda_matrix_units == MatrixUnits::None) return how;
    how.matrices = targets::cuda::matrix_support(host.cuda_matrix_units);
    how.workgroup_bytes = targets::cuda::least_workgroup_bytes(host.cuda_matrix_units);
    return how;
  }
  how.features = features_for(output, host);
  how.browser = output == Output::Wgsl && host.browser;
  if (output == Output::Spirv) {
    how.spirv_minor_version = host.spirv_minor_version;
    how.descriptor_bindings = host.descriptor_bindings;
    how.push_constant_bytes = host.push_constant_bytes;
  }
  for (const std::vector<uint32_t>& set : aliases_of(module, host)) {
    if (!writes_any_of(module, set)) continue;
    // WebGPU, Metal and Direct3D let nothing overlap a binding that is written.
    if (output == Output::Spirv || output == Output::Glsl) {
      how.aliased_buffers.append_range(set);
    } else {
      how.shared_bindings.push_back(set);
    }
  }
  return how;
}

KernelFile emit_file(const ir::ValidModule& module, Output output, const targets::EmitOptions& options) {
  if (!as_target(output)) return targets::emit_cross(module, output, options);
  return targets::describe_file(*module, output, targets::emit(module, *as_target(output), options), options);
}

}  // namespace spate::driver
