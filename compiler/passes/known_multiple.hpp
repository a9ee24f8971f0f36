#pragma once

#include <cstdint>

#include "spate/compiler/ir/module.hpp"

namespace spate::passes {

/// The largest power of two, up to 2^31, that is sure to divide an integer scalar. It sees through calls and through
/// variables, so it knows a loop's counter.
uint32_t known_multiple(const ir::Module& module, ir::ValueId value);

}  // namespace spate::passes
