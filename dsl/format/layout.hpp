#pragma once

#include <string>

#include "spate/dsl/format/pieces.hpp"

namespace spate::dsl::layout {

/// Indents each line, breaks those that are too long, and aligns the comments at their ends. Lines end in "\n".
std::string lay_out(Pieces pieces);

}  // namespace spate::dsl::layout
