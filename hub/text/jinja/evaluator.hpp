#pragma once

#include <cstdint>

#include "spate/hub/text/jinja/syntax.hpp"

namespace spate::hub::jinja {

/// What the template writes. Throws a TemplateError at a fault, or when work or recursion passes its bound.
MarkedText evaluate(const Block& body, const Dict& variables, uint64_t most_steps);

}  // namespace spate::hub::jinja
