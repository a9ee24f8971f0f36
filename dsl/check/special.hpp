#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "spate/dsl/check/context.hpp"

namespace spate::dsl {

struct Call {
  Context& context;
  Span span;
  std::string_view name;
  std::vector<Operand> arguments;
};

/// A builtin whose rules no signature in the IR's table can say.
struct Special {
  std::string_view name;
  std::string_view parameters;  ///< As an editor shows them.
  size_t least;
  size_t most;
  Item (*run)(const Call&);
};

std::span<const Special> matrix_builtins();
std::span<const Special> tile_builtins();

/// An error in exact mode, for a builtin that adds floats in no fixed order.
void refuse_unordered_sum(const Call& call);
/// An error unless [M, K] times [K, N] is added to [M, N]. The arguments are three matrices or three tiles.
void check_product(const Call& call);

}  // namespace spate::dsl
