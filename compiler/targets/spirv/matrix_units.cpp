#include "spate/compiler/targets/spirv/matrix_units.hpp"

#include <algorithm>

#include "spate/compiler/ir/matrix_typing.hpp"
#include "spate/compiler/ir/walk.hpp"
#include "spate/compiler/passes/globals.hpp"
#include "spate/compiler/targets/common/pipeline.hpp"
#include "spate/compiler/targets/common/requirements.hpp"
#include "spate/compiler/targets/spirv/subgroup_tiles.hpp"
#include "spate/compiler/targets/spirv/whole_turns.hpp"
#include "spate/compiler/targets/spirv/workgroup_tiles.hpp"

namespace spate::targets::spirv {
namespace {

using ir::MatrixUse;
using ir::Op;

/// Matrices need whole subgroups, of the size that the device's units have.
bool can_use_units(const ir::Module& module, const MatrixSupport& device) {
  if (device.units != MatrixUnits::CooperativeMatrix && device.units != MatrixUnits::CooperativeMatrix2) return false;
  const auto [x, y, z] = module.workgroup_size;
  const uint32_t needed = needed_subgroup_size(module);
  return device.subgroup_size != 0 && x * y * z % device.subgroup_size == 0 &&
         (needed == 0 || needed == device.subgroup_size);
}

bool has_place_in(const MatrixShape& shape, const ir::Type& matrix) {
  const auto is = [&](uint32_t rows, uint32_t columns, Scalar scalar, bool is_signed) {
    return matrix.count == rows && matrix.columns == columns && matrix.scalar == scalar &&
           matrix.is_signed == is_signed;
  };
  if (matrix.use == MatrixUse::A) return is(shape.m, shape.k, shape.input, shape.a_signed);
  if (matrix.use == MatrixUse::B) return is(shape.k, shape.n, shape.input, shape.b_signed);
  return is(shape.m, shape.n, shape.accumulator, false);
}

/// The device's shape that has all three operands of a product.
const MatrixShape* shape_of(const ir::Module& module, const ir::Value& product, const MatrixSupport& device) {
  const auto found = std::ranges::find_if(device.shapes, [&](const MatrixShape& shape) {
    return std::ranges::all_of(product.operands,
                               [&](ir::ValueId id) { return has_place_in(shape, module.type_of(id)); });
  });
  return found != device.shapes.end() ? &*found : nullptr;
}

bool has_every_matrix_in(const ir::Module& module, ir::TypeId id, const MatrixSupport& device) {
  const ir::Type& type = module[id];
  if (type.kind == ir::TypeKind::Matrix) {
    return std::ranges::any_of(device.shapes, [&](const MatrixShape& shape) { return has_place_in(shape, type); });
  }
  const auto has = [&](ir::TypeId part) { return !part || has_every_matrix_in(module, part, device); };
  return has(type.element) && std::ranges::all_of(type.members, has, &ir::Member::type);
}

/// Whether later passes leave the memory behind a pointer as the array that it is.
bool keeps_its_type(const ir::Module& module, ir::ValueId pointer, const EmitOptions& options) {
  const ir::GlobalId id = module[ir::root_of(module, pointer)].global();
  const ir::Global& global = module[id];
  const auto is_in = [&](const std::vector<uint32_t>& parameters) { return passes::is_among(global, parameters); };
  const bool of_structs = !module[module[global.type].element].members.empty();
  return !of_structs && !is_in(options.narrow_buffers) && !is_in(options.unaligned_buffers) &&
         !(options.descriptor_bindings && std::ranges::any_of(options.shared_bindings, is_in)) &&
         !ir::global_uses(module, module.entry)[id.index].atomic;
}

bool has_instruction_for(const ir::Module& module, const ir::Value& value, const EmitOptions& options) {
  const auto is_plain_float = [](const ir::Type& type) {
    return type.scalar == Scalar::F16 || type.scalar == Scalar::F32;
  };
  const ir::Type& result = module[value.type];
  switch (value.op) {
    case Op::MatrixFill:
    case Op::MatrixScale: return result.scalar != Scalar::BF16 && !result.is_signed;
    case Op::MatrixConvert: return is_plain_float(result) && is_plain_float(module.type_of(value.operands[0]));
    case Op::MatrixLoad:
    case Op::MatrixStore: return keeps_its_type(module, value.operands[0], options);
    case Op::MatrixMulAdd: return shape_of(module, value, options.matrices) != nullptr;
    default: return true;
  }
}

}  // namespace

std::vector<AlignedView> place_tiles(ir::Module& module, const EmitOptions& options) {
  if (!can_use_units(module, options.matrices)) {
    passes::lower_tiles(module, tile_options(options));
    return {};
  }
  passes::inline_tile_functions(module);
  const bool offered = options.matrices.units == MatrixUnits::CooperativeMatrix2;
  if (std::optional<WorkgroupFit> fit = offered ? fit_workgroup_matrices(module, options) : std::nullopt) {
    run_whole_turns_apart(module);
    lower_to_workgroup_matrices(module, fit->grain);
    return std::move(fit->aligned_views);
  }
  lower_to_subgroup_matrices(module, tile_options(options), options.matrices);
  return {};
}

void have_host_check(const std::vector<AlignedView>& views, Program& program) {
  for (const AlignedView& view : views) {
    program.tensor_maps.push_back(view.map);
    const auto number = static_cast<uint32_t>(program.tensor_maps.size());
    program.fields.push_back({.kind = FieldKind::TensorMap, .parameter = view.parameter, .size = 0, .unit = number});
  }
}

bool has_units_for_matrices(const ir::Module& module, const EmitOptions& options) {
  bool has_all = can_use_units(module, options.matrices);
  ir::walk(module, [&](ir::ValueId id) {
    has_all = has_all && has_every_matrix_in(module, module[id].type, options.matrices) &&
              has_instruction_for(module, module[id], options);
  });
  return has_all;
}

void require_matrix_units(const ir::Module& module, const MatrixSupport& device, Requirements& needs) {
  ir::walk(module, [&](ir::ValueId id) {
    const ir::Value& value = module[id];
    if (module[value.type].kind == ir::TypeKind::Tile) needs.matrix_units = MatrixUnits::CooperativeMatrix2;
    if (ir::holds_matrix_or_tile(module, value.type)) {
      needs.matrix_units = std::max(needs.matrix_units, MatrixUnits::CooperativeMatrix);
    }
    const MatrixShape* shape = value.op == Op::MatrixMulAdd ? shape_of(module, value, device) : nullptr;
    if (shape != nullptr && !std::ranges::contains(needs.matrix_shapes, *shape)) needs.matrix_shapes.push_back(*shape);
  });
  if (needs.matrix_units == MatrixUnits::None) return;
  needs.features.add(Feature::Subgroups);
  needs.subgroup_size = device.subgroup_size;
}

}  // namespace spate::targets::spirv
