#pragma once

#include <string_view>

namespace spate::dsl {

/// The text of prelude.splash.
std::string_view prelude_text();

}  // namespace spate::dsl
