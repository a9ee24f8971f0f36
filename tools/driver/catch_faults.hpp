#pragma once

#include <optional>

#include "spate/compiler/base/diagnostics.hpp"

namespace spate::driver {

/// Runs a step, and gives what it throws as a diagnostic; at `place`, when it has no place of its own.
template <typename Step>
std::optional<Diagnostic> catch_faults(const Span& place, const Step& step) {
  try {
    step();
    return std::nullopt;
  } catch (const SourceError& error) {
    Diagnostic diagnostic = error.diagnostic();
    if (diagnostic.span.file == nullptr) diagnostic.span = place;
    return diagnostic;
  } catch (const std::exception& error) {
    return Diagnostic{.span = place, .message = error.what()};
  }
}

}  // namespace spate::driver
