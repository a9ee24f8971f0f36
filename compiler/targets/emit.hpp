#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "spate/compiler/ir/validate.hpp"
#include "spate/compiler/package/kernel.hpp"
#include "spate/compiler/package/outputs.hpp"

namespace spate::targets {

/// Is shown the IR after each pass. It doesn't change the code, so all are equal.
struct PassObserver : std::function<void(std::string_view pass, const ir::Module&)> {
  using function::function;
  bool operator==(const PassObserver& /*other*/) const { return true; }
};

/// The defaults give what a package holds. The runtime asks for the rest when a launch needs them.
/// Parameters are named by their index in KernelInfo.
struct EmitOptions {
  /// SPIR-V: storage bindings with element offsets, as WGSL always has, in place of device addresses.
  bool descriptor_bindings = false;
  /// SPIR-V: arguments past this spill into a uniform buffer.
  uint32_t push_constant_bytes = 128;
  /// WGSL: write `enable subgroups;`, which browsers require and wgpu rejects.
  bool browser = false;
  /// Uniforms that are read from the buffer of dynamic values.
  std::vector<uint32_t> dynamic_uniforms;
  /// Sets of buffers that are views of one buffer, which the kernel writes. Their types may differ. With bindings, each
  /// set shares one; with SPIR-V's addresses, its read-only buffers aren't declared constant.
  std::vector<std::vector<uint32_t>> shared_bindings;
  /// Buffers whose views are aligned to their scalar, but not to their element.
  std::vector<uint32_t> unaligned_buffers;
  /// The grid is launched in pieces, which group_id(), global_id() and group_count() hide.
  bool split_grid = false;
  /// The device's subgroup size, when it isn't the one that the kernel needs: emulate, or refuse with both sizes.
  uint32_t device_subgroup_size = 0;
  /// SPIR-V: loops are left only at their end, without which lavapipe can crash on device addresses.
  bool bottom_tested_loops = false;
  /// The device's matrix units. Tiles and matrices that they can't take become plain code.
  MatrixSupport matrices;
  /// The workgroup memory that tiles may fill, with the kernel's own. WebGPU's default limit fits every device.
  uint32_t workgroup_bytes = 16384;
  /// Buffers whose tiles or runs are moved element by element: the view starts off 16 bytes. On CUDA, also
  /// those with a size or a stride that a tensor map can't have.
  std::vector<uint32_t> narrow_buffers;

  // For other hosts.
  /// SPIR-V: the x of version 1.x. With none it is 1.5, or 1.6 where the kernel gains by that.
  std::optional<uint32_t> spirv_minor_version;
  /// SPIR-V and WGSL: the others are emulated, or the kernel is refused.
  AllowedFeatures features;
  /// No hidden fields, and every slot and offset is as if the kernel used all of its parameters.
  bool plain_interface = false;
  /// SPIR-V: buffers that may overlap one that the kernel writes, though each keeps its own binding or address.
  std::vector<uint32_t> aliased_buffers;

  PassObserver after_pass;

  bool operator==(const EmitOptions&) const = default;
};

/// A kernel's attributes, parameters and grid. Throws a SourceError when the host can't evaluate the grid.
KernelInfo describe(const ir::ValidModule& module);

/// Checks that the target can, legalises by passes, and prints. SPIR-V has passed SPIRV-Tools' validator.
/// Throws a SourceError that names the construct which the target can't do. Safe to call from many threads.
Program emit(const ir::ValidModule& module, Target target, const EmitOptions& options = {});

}  // namespace spate::targets
