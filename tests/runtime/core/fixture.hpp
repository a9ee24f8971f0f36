#pragma once

#include <numeric>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include "spate/compiler/base/error.hpp"
#include "spate/tests/harness/backend_test.hpp"

namespace spate::test {

/// A kernel of the runtime's own tests, compiled on first use.
const Kernel& kernel(std::string_view name);

/// first, first + 1, ...
template <typename T = uint32_t>
std::vector<T> counting(size_t count, T first = 0) {
  std::vector<T> values(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

/// Matches a function that throws an Error whose message holds every piece.
template <typename... Pieces>
auto fails_with(const Pieces&... pieces) {
  return testing::ThrowsMessage<Error>(testing::AllOf(testing::HasSubstr(pieces)...));
}

}  // namespace spate::test
