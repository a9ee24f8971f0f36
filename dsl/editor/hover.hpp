#pragma once

#include <optional>
#include <span>
#include <string>

#include "spate/dsl/editor/analysis.hpp"

namespace spate::dsl::editor {

/// All that the analyses know of one name.
std::optional<Hover> hover_over(std::span<const Sighting> sightings);

/// The `//` comment that ends its line, or else those just above it.
std::string comment_on(const Declaration& declared);
/// Its type, or its value if that is short, as it is written; or nothing.
std::string written_form(const Declaration& declared);

}  // namespace spate::dsl::editor
