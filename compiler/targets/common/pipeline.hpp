#pragma once

#include <functional>
#include <initializer_list>
#include <string_view>
#include <vector>

#include "spate/compiler/passes/tiles/lower_tiles.hpp"
#include "spate/compiler/targets/emit.hpp"

namespace spate::targets {

struct Pass {
  std::string_view name;
  std::function<void(ir::Module&)> run;
  bool wanted = true;
};

/// A copy for a target to legalise, without the prints and asserts that are for the interpreter.
ir::Module copy_for_target(const ir::ValidModule& module);

/// Runs the wanted passes in order, showing the IR to EmitOptions::after_pass after each.
void run_passes(ir::Module& module, const EmitOptions& options, std::initializer_list<Pass> passes);

/// The same, and then validates the result: what a printer takes. A plain interface is left no hidden zero.
ir::ValidModule legalize(ir::Module module, const EmitOptions& options, std::initializer_list<Pass> passes);

/// Whether buffers come as storage bindings with element offsets, and not as addresses.
inline bool binds_buffers(Target target, const EmitOptions& options) {
  return target == Target::Wgsl || (target == Target::Spirv && options.descriptor_bindings);
}

inline passes::TileOptions tile_options(const EmitOptions& options) {
  return {.workgroup_bytes = options.workgroup_bytes, .narrow_buffers = options.narrow_buffers};
}

inline std::vector<ir::Op> builtins_that_shaders_lack(const EmitOptions& options) {
  if (options.features.integer_dot) return {ir::Op::Erf};
  return {ir::Op::Erf, ir::Op::Dot4U8, ir::Op::Dot4I8};
}

/// Whether the kernel needs subgroups of another size than the device's, or where none are allowed.
bool emulates_subgroups(const ir::Module& module, const EmitOptions& options);

/// Turns runs into the widest accesses that the target and the options allow. It comes before lower_bf16.
void legalize_runs(ir::Module& module, Target target, const EmitOptions& options);

/// Runs the passes that make hidden parameters and reshape memory, as the options and the target ask: dynamic uniforms,
/// split grids, unaligned views, and, where buffers are bound, shared bindings and element offsets. It comes after
/// lower_bf16. Only CUDA keeps float atomics. WGSL is left no u8 or u16, and atomics only on a scalar or on an element
/// of an array of scalars. What the allowed features can't store is held as words.
void legalize_interface(ir::Module& module, Target target, const EmitOptions& options);

/// A legalised module's program with everything but its code, and the global behind each field and binding.
struct Interface {
  Program program;
  std::vector<ir::GlobalId> field_globals;
  std::vector<ir::GlobalId> binding_globals;  ///< None for the Arguments binding.
};

/// Lays out what the entry point reaches, in declaration order, and derives the requirements. Fields are aligned as
/// the IR's types are; on CUDA a vector is aligned only to its scalar, as a plain struct of its components is.
Interface lay_out(const ir::Module& module, Target target, const EmitOptions& options);

/// Once the code is printed: the host writes a uniform that emulate_int64 has cut in two as one value.
void join_split_uniforms(std::vector<Field>& fields);

}  // namespace spate::targets
