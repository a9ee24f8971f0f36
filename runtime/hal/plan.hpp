#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <variant>
#include <vector>

#include "spate/compiler/package/grid.hpp"
#include "spate/runtime/hal/resources.hpp"

namespace spate::hal {

/// What one parameter is bound to. A uniform's components lie side by side, each in its scalar's size.
struct Operand {
  Range view;  ///< A buffer's. "None" is an empty view of a placeholder; an unused parameter has no memory.
  std::array<std::byte, 32> value{};
  std::optional<uint32_t> dynamic_word;  ///< In place of `value`: where it starts among the dynamic values.
};

struct Dispatch {
  const Pipeline* pipeline = nullptr;
  std::vector<Operand> operands;         ///< One for each parameter.
  std::vector<Range> bindings;           ///< One for each of the program's; only those of BindingKind::Buffer are set.
  Groups groups{};                       ///< Within the device's limits, and not empty.
  std::optional<uint32_t> dynamic_grid;  ///< In place of `groups`: an index into Inputs::grids.
  Groups first_group{};                  ///< Where this piece of a split grid starts.
  Groups whole_grid{};
};

/// The ranges are of one size, at any alignment, and don't overlap.
struct Copy {
  Range from;
  Range to;
};

/// Of whole 32-bit words.
struct Zero {
  Range range;
};

/// Of whole 32-bit words, to `offset` in the bytes that are read back.
struct Read {
  Range from;
  uint64_t offset = 0;
};

using Action = std::variant<Dispatch, Copy, Zero, Read>;

/// Either `barrier` or `after` orders the steps well enough: a back end follows whichever suits it.
struct Step {
  Action action;
  bool barrier = false;         ///< Every earlier step must end first.
  std::vector<uint32_t> after;  ///< These earlier steps must end first.
};

/// Checked work, with at least one step and no empty range. It outlives the Commands made of it.
struct Plan {
  std::vector<Step> steps;
  uint64_t dynamic_bytes = 0;  ///< A multiple of 4.
  uint32_t dynamic_grids = 0;
  uint64_t readback_bytes = 0;
  /// Each step follows the one before, and has a timestamp after it. Otherwise only the last has one.
  bool profiled = false;

  uint32_t timestamps() const { return profiled ? static_cast<uint32_t>(steps.size()) : 1; }
};

/// What changes from one replay to the next.
struct Inputs {
  std::vector<std::byte> values;
  std::vector<Groups> grids;  ///< Within the device's limits, but maybe empty.
};

constexpr bool is_empty(const Groups& groups) { return groups[0] == 0 || groups[1] == 0 || groups[2] == 0; }

}  // namespace spate::hal
