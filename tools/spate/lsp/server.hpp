#pragma once

#include "spate/dsl/lower/compile.hpp"

namespace spate::lsp {

/// Speaks the Language Server Protocol on standard input and output, until `exit` or the end of the input. Gives
/// whether `shutdown` came first.
bool serve(const dsl::Options& options);

}  // namespace spate::lsp
