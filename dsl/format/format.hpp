#pragma once

#include <optional>
#include <string>

#include "spate/compiler/base/diagnostics.hpp"

namespace spate::dsl {

/// The text of a Splash file in the standard style, from which it differs only in white space. A byte-order mark stays,
/// and every line ends as the first does. None when it has a syntax error, which is reported of a file in `sources`.
std::optional<std::string> format_source(const std::string& path, const std::string& text, Sources& sources,
                                         Diagnostics& diagnostics);

}  // namespace spate::dsl
