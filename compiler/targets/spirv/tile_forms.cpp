#include "spate/compiler/targets/spirv/tile_forms.hpp"

#include <algorithm>
#include <ranges>

#include "spate/compiler/ir/walk.hpp"
#include "spate/compiler/passes/globals.hpp"
#include "spate/compiler/passes/known_multiple.hpp"
#include "spate/compiler/targets/common/host_formula.hpp"
#include "spate/compiler/targets/common/requirements.hpp"

namespace spate::targets::spirv {
namespace {

using ir::MatrixUse;
using ir::Op;
using ir::ValueId;
using workgroup_matrices::Grain;

std::vector<ValueId> entry_code(const ir::Module& module) {
  std::vector<ValueId> code;
  ir::walk(module, module[module.entry].body, [&](ValueId id) { code.push_back(id); });
  return code;
}

bool has_form(const ir::Type& tile, Form form, const Grain& grain) {
  const uint32_t rows = form.transposed ? tile.columns : tile.count;
  const uint32_t columns = form.transposed ? tile.count : tile.columns;
  if (!is_float(tile.scalar) || std::max(rows, columns) > workgroup_matrices::kLongestSide) return false;
  if (form.use == MatrixUse::A) return rows % grain.m == 0 && columns % grain.k == 0;
  if (form.use == MatrixUse::B) return rows % grain.k == 0 && columns % grain.n == 0;
  return rows % grain.m == 0 && (columns % grain.n == 0 || (columns == 1 && !form.transposed));
}

/// A load gives any form. Any other tile starts as an accumulator, which can be transposed only into a b.
bool can_give(const ir::Module& module, const ir::Value& value, Form form, const Grain& grain) {
  const ir::Type& tile = module[value.type];
  if (value.op == Op::TileTranspose) return true;
  if (value.op == Op::TileLoad) return has_form(tile, form, grain);
  return has_form(tile, form, grain) && has_form(tile, {}, grain) && (!form.transposed || form.use == MatrixUse::B);
}

/// Tensors start on 16 bytes, in a buffer that keeps its type.
bool can_address(const ir::Module& module, const ir::Value& access, const EmitOptions& options) {
  const ir::GlobalId buffer = module[access.operand(ir::TileOperand::Buffer)].global();
  return !passes::is_among(module[buffer], options.narrow_buffers) &&
         !ir::global_uses(module, module.entry)[buffer.index].atomic;
}

/// A driver loads a factor several times more slowly, and compiles for seconds, unless it sees that its rows start on
/// 16 bytes. Whether that is certain, or left to the host in `views`.
bool aligns_rows(const ir::Module& module, const ir::Value& load, const EmitOptions& options,
                 std::vector<AlignedView>& views) {
  const Scalar scalar = module[load.type].scalar;
  const auto is_aligned = [&](ValueId count) { return passes::known_multiple(module, count) >= 16 / bytes_of(scalar); };
  const std::array strides{load.operand(ir::TileOperand::RowStride), load.operand(ir::TileOperand::LayerStride)};
  if (std::ranges::all_of(strides, is_aligned)) return true;
  std::optional<Formula> formula = host_formula(module, strides);
  const auto decides = [&](uint32_t parameter) { return steps_depend_on(formula->steps, parameter); };
  if (!formula || std::ranges::any_of(options.dynamic_uniforms, decides)) return false;
  const auto one = static_cast<uint32_t>(formula->steps.size());
  formula->steps.push_back({.op = GridOp::Constant, .constant = 1});
  views.push_back({.parameter = module[module[load.operand(ir::TileOperand::Buffer)].global()].parameters[0],
                   .map = {.scalar = scalar,
                           .steps = std::move(formula->steps),
                           .sizes = {one, one, one},
                           .strides = {formula->results[0], formula->results[1]}}});
  return true;
}

}  // namespace

std::optional<MatrixShape> product_shape(const MatrixSupport& matrices, Scalar input) {
  std::optional<MatrixShape> best;
  for (const MatrixShape& shape : matrices.shapes) {
    if (shape.input != input || shape.accumulator != Scalar::F32 || bytes_of(input) != 2) continue;
    if (!best || shape.m * shape.n * shape.k > best->m * best->n * best->k) best = shape;
  }
  return best;
}

NeededForms needed_forms(const ir::Module& module) {
  NeededForms needed;
  // Backwards, so that all that is needed of a tile is known before its own operands are asked.
  for (const ValueId id : entry_code(module) | std::views::reverse) {
    const ir::Value& value = module[id];
    needed.try_emplace(id);
    for (size_t i = 0; i < value.operands.size(); ++i) {
      if (module.type_of(value.operands[i]).kind != ir::TypeKind::Tile) continue;
      std::set<Form>& forms = needed[value.operands[i]];
      if (value.op == Op::TileTranspose) {
        for (const Form form : needed[id]) forms.insert(form.flipped());
      } else {
        forms.insert({.use = value.op == Op::TileMulAdd ? static_cast<MatrixUse>(i) : MatrixUse::Accumulator});
      }
    }
  }
  return needed;
}

std::optional<WorkgroupFit> fit_workgroup_matrices(const ir::Module& module, const EmitOptions& options) {
  using workgroup_matrices::kGrains;
  const auto [width, height, depth] = module.workgroup_size;
  const auto* grain = std::ranges::find(kGrains, width * height * depth, &Grain::invocations);
  if (grain == kGrains.end() || width % options.matrices.subgroup_size != 0 || options.descriptor_bindings ||
      derive_requirements(module).workgroup_bytes + workgroup_matrices::kReservedBytes > options.workgroup_bytes) {
    return std::nullopt;
  }

  const std::vector<ValueId> code = entry_code(module);
  const NeededForms needed = needed_forms(module);
  WorkgroupFit fit{.grain = *grain};
  const auto fits = [&](ValueId id) {
    const ir::Value& value = module[id];
    if (value.op == Op::TileMulAdd && !product_shape(options.matrices, module.type_of(value.operands[0]).scalar))
      return false;
    if ((value.op == Op::TileLoad || value.op == Op::TileStore) && !can_address(module, value, options)) return false;
    if (value.op == Op::TileLoad && std::ranges::any_of(needed.at(id), &Form::is_factor) &&
        !aligns_rows(module, value, options, fit.aligned_views)) {
      return false;
    }
    return std::ranges::all_of(needed.at(id), [&](Form form) { return can_give(module, value, form, *grain); });
  };
  const bool multiplies = std::ranges::any_of(code, [&](ValueId id) { return module[id].op == Op::TileMulAdd; });
  return multiplies && std::ranges::all_of(code, fits) ? std::optional(std::move(fit)) : std::nullopt;
}

}  // namespace spate::targets::spirv
