#pragma once

#include <string_view>

namespace spate::targets::wgsl {

/// Keywords, reserved words, and the predeclared names and helpers that the printer writes.
bool is_reserved(std::string_view word);

}  // namespace spate::targets::wgsl
