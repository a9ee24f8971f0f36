#pragma once

#include <cstdint>

#include "case.hpp"

namespace spate::test::differential {

/// A small, well-typed kernel with no race, bad index, unwritten read or divergent barrier, and its arguments.
/// Consecutive seeds go round the op table and the types, so that a few dozen of them use all of both.
Case generate(uint64_t seed);

}  // namespace spate::test::differential
