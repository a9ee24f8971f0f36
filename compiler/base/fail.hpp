#pragma once

#include <fmt/format.h>

#include "spate/compiler/base/error.hpp"

namespace spate {

/// Throws an Error.
template <typename... Args>
[[noreturn]] void fail(fmt::format_string<Args...> text, Args&&... args) {
  throw Error(fmt::format(text, std::forward<Args>(args)...));
}

/// Throws an InternalError.
template <typename... Args>
[[noreturn]] void bug(fmt::format_string<Args...> text, Args&&... args) {
  throw InternalError("this is a bug in Spate: " + fmt::format(text, std::forward<Args>(args)...));
}

}  // namespace spate
