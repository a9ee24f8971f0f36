#pragma once

#include "spate/compiler/ir/module.hpp"

namespace spate::passes {

/// NVIDIA's compilers turn a choice between constants into arithmetic, and get two things wrong when they fold that
/// into its user: the sign of a zero, and a word that is read as halves. Outside fast mode this makes such a word
/// opaque; in exact mode also a float that is chosen or negated. Every target needs it.
void hide_predicates(ir::Module& module);

}  // namespace spate::passes
