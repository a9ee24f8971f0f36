#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "spate/compiler/base/error.hpp"
#include "spate/tests/harness/backend_test.hpp"

namespace spate::test {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using Words = std::vector<uint32_t>;

inline constexpr Groups kOneGroup{1, 1, 1};

/// A kernel from its fields, after any top-level definitions.
inline Kernel kernel_with(std::string_view fields, std::string_view definitions = "") {
  return compile_splash(fmt::format("{}\n{{ test: {{\n{}\n}} }}\n", definitions, fields));
}

/// The message of the Error that `action` throws; empty if it throws none.
template <typename Action>
std::string refusal(Action action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return {};
}

}  // namespace spate::test
