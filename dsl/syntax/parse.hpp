#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "spate/compiler/base/diagnostics.hpp"
#include "spate/dsl/syntax/lexer.hpp"

namespace spate::dsl::syntax {

/// Always gives a tree: the functions and objects that had a syntax error are marked broken, and the rest is whole.
std::unique_ptr<File> parse(const SourceFile& source, Diagnostics& diagnostics);

/// The tokens with their roles. None when the source has a syntax error.
std::optional<std::vector<Token>> parse_tokens(const SourceFile& source, Diagnostics& diagnostics);

/// Reads a source that is one expression, as a file whose only definition has that value.
std::unique_ptr<File> parse_value(const SourceFile& source, Diagnostics& diagnostics);

}  // namespace spate::dsl::syntax
