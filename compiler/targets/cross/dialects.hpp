#pragma once

#include "spate/compiler/targets/emit.hpp"

// Where SPIRV-Cross would refuse a module, or change what it means. These come after pin_semantics.
namespace spate::targets::cross {

/// HLSL has no count of workgroups, which becomes a hidden field, no subgroup id and no atomic load. Its inclusive sums
/// are exclusive ones and an addition, which SPIRV-Cross writes without parentheses.
void replace_what_hlsl_lacks(ir::Module& module, const EmitOptions& options);

/// Metal is C++, where a signed overflow is undefined.
void compute_signed_as_unsigned(ir::Module& module);

/// Whether any product must stay apart from a sum. Most of the marks that pin_semantics adds only forbid reordering.
bool forbids_fusing(const ir::Module& source, const ir::Module& pinned);

}  // namespace spate::targets::cross
