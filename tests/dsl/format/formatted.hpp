#pragma once

#include <string>

#include <gmock/gmock.h>

#include "spate/dsl/format/format.hpp"

namespace spate::test {

/// None for a syntax error. Checks that a second pass changes nothing.
inline std::optional<std::string> formatted(const std::string& text) {
  Sources sources;
  Diagnostics diagnostics;
  std::optional<std::string> once = dsl::format_source("test.splash", text, sources, diagnostics);
  EXPECT_EQ(diagnostics.has_errors(), !once);
  if (once) {
    EXPECT_EQ(dsl::format_source("test.splash", *once, sources, diagnostics), once) << text;
  }
  return once;
}

}  // namespace spate::test
