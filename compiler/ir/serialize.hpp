#pragma once

#include <string>
#include <string_view>

#include "spate/compiler/ir/validate.hpp"

namespace spate::ir {

/// The versioned binary form that packages hold: what is reached, with its spans and the source lines under them.
std::string serialize(const ValidModule& module);

/// Throws an Error when the bytes are damaged, or from a later version.
ValidModule deserialize(std::string_view bytes);

}  // namespace spate::ir
