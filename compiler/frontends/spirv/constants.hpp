#pragma once

#include <span>
#include <string>
#include <utility>

#include "spate/compiler/frontends/spirv/types.hpp"
#include "spate/compiler/frontends/spirv/writer.hpp"

namespace spate::spirv_frontend {

/// Gives each specialisation constant that `defines` names its value, leaves the others their defaults, and works out
/// the expressions of them. Throws an Error at a value that doesn't suit its constant's type.
void specialize(Binary& binary, std::span<const std::pair<std::string, std::string>> defines);

/// The value of a constant of any kind; none for another instruction. Composites are instructions in the IR, so each
/// call makes its own.
ir::ValueId constant_value(const Binary& binary, TypeTable& types, Writer& writer, Id id);

}  // namespace spate::spirv_frontend
