#pragma once

#include "spate/hub/text/jinja/syntax.hpp"

namespace spate::hub::jinja {

/// The tree points into `file`. Throws a TemplateError.
Block parse(const SourceFile& file);

}  // namespace spate::hub::jinja
