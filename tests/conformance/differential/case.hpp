#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "spate/runtime/core/argument.hpp"

namespace spate::test::differential {

/// How far a float may be from the interpreter's: `ulps` last places of it, or of `floor` if that is larger.
struct Tolerance {
  double ulps = 0;
  double floor = 0;
};

/// One of the words that each invocation records. A 16-bit float is widened to f32, and a 64-bit integer takes two.
struct Slot {
  Scalar scalar = Scalar::U32;
  Tolerance tolerance;
  std::string origin;
};

/// One allocation, as it is before the kernel runs. All of it is compared afterwards, in or out of a view.
struct Storage {
  std::string name;
  Scalar scalar = Scalar::U32;
  std::vector<std::byte> bytes;
};

struct View {
  std::string name;
  size_t storage = 0;
  size_t offset = 0;
  size_t bytes = 0;
};

struct UniformArgument {
  std::string name;
  UniformValue value;
  bool dynamic = false;
};

/// A kernel and its launch.
struct Case {
  uint64_t seed = 0;
  bool exact = false;
  std::string source;
  /// From here on, a line can go with the block that it opens, and every loop still ends.
  size_t first_removable_line = 0;
  std::array<uint32_t, 3> groups{1, 1, 1};
  std::vector<Storage> storages;  ///< The first holds the slots, one invocation after another.
  std::vector<View> views;
  std::vector<UniformArgument> uniforms;
  std::vector<Slot> slots;
};

}  // namespace spate::test::differential
