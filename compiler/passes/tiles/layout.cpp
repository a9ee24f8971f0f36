#include "spate/compiler/passes/tiles/layout.hpp"

#include <utility>

namespace spate::passes::tiles {
namespace {

uint32_t divide_up(uint32_t count, uint32_t step) { return (count + step - 1) / step; }

uint32_t combinations(const std::vector<Digit>& digits) {
  uint32_t count = 1;
  for (const Digit& digit : digits) count *= digit.count;
  return count;
}

/// Adds the digits of a number that is below `limit`.
Expr add_digits(Expr sum, const std::vector<Digit>& digits, const Expr& number, uint32_t limit) {
  for (const Digit& digit : digits) {
    if (digit.count == 1) continue;
    const Expr high = number / digit.divisor;
    sum = sum + (digit.divisor * digit.count >= limit ? high : high % digit.count) * digit.stride;
  }
  return sum;
}

bool overhangs(const Axis& axis) { return axis.slots() * combinations(axis.by_invocation) > axis.extent; }

Axis dealt_axis(uint32_t extent, uint32_t divisor, uint32_t sharers) {
  const uint32_t slots = divide_up(extent, sharers);
  uint32_t run = 4;
  while (extent % run != 0 || slots % run != 0) run /= 2;
  return {.extent = extent,
          .run = run,
          .by_slot = {{.count = run}, {.divisor = run, .count = slots / run, .stride = run * sharers}},
          .by_invocation = {{.divisor = divisor, .count = sharers, .stride = run}}};
}

}  // namespace

uint32_t Axis::slots() const { return combinations(by_slot); }

Expr Axis::position(Code& code, const Expr& slot) const {
  const Expr first = add_digits(code.number(0), by_invocation, code.invocation(), code.invocations());
  return code.now(add_digits(first, by_slot, slot, slots()));
}

Expr Axis::safe_position(Code& code, const Expr& slot) const {
  if (extent == 1) return code.number(0);
  const Expr own = position(code, slot);
  return overhangs(*this) ? code.now(select(own < extent, own, 0)) : own;
}

Expr Axis::holds(Code& code, const Expr& position) const {
  return overhangs(*this) ? position < extent : Expr(code.builder.boolean(true));
}

Layout blocked_layout(uint32_t rows, uint32_t columns, uint32_t widest, uint32_t invocations) {
  const auto cost = [&](uint32_t across) {
    const uint32_t height = divide_up(rows, invocations / across);
    const uint32_t width = divide_up(widest, across);
    return std::pair(height * width, height + width);
  };
  uint32_t across = 1;
  for (uint32_t other = 2; other <= invocations; ++other) {
    if (invocations % other == 0 && cost(other) < cost(across)) across = other;
  }
  return {.rows = dealt_axis(rows, across, invocations / across), .columns = dealt_axis(columns, 1, across)};
}

}  // namespace spate::passes::tiles
