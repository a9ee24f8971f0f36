#pragma once

#include <string>

#include "spate/compiler/ir/module.hpp"

namespace spate::ir {

/// The text form, for people and snapshots: the globals, and what the entry point and the grid reach.
std::string print(const Module& module);

}  // namespace spate::ir
