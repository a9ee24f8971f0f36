#pragma once

#include <span>

#include "spate/compiler/ir/module.hpp"

namespace spate::passes {

/// Reads these uniforms from a buffer of words, which the host rewrites between replays of a recording. A value starts
/// at a word that a hidden uniform names, and has its usual layout from there.
void read_dynamic_uniforms(ir::Module& module, std::span<const uint32_t> parameters);

}  // namespace spate::passes
