#pragma once

#include <span>
#include <string_view>

#include "spate/dsl/editor/analysis.hpp"

namespace spate::dsl::editor {

/// What could stand in place of the sighted name, of which `typed` is written so far.
Suggestions suggest_at(std::span<const Sighting> sightings, std::string_view typed);

/// What is in scope, the builtins and the keywords.
Suggestions suggest_names(const Resolver& resolver, const Surroundings& around);

}  // namespace spate::dsl::editor
