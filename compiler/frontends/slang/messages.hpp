#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "spate/compiler/base/diagnostics.hpp"

namespace spate::slang_frontend {

/// Reads Slang's machine-readable diagnostics. One whose file `find_file` doesn't know is placed at `fallback`.
std::vector<Diagnostic> parse_messages(std::string_view text,
                                       const std::function<const SourceFile*(std::string_view path)>& find_file,
                                       Span fallback);

}  // namespace spate::slang_frontend
