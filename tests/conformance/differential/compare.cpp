#include "compare.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include <fmt/format.h>

#include "spate/tests/support/numbers.hpp"
#include "values.hpp"

namespace spate::test::differential {
namespace {

uint64_t element(const std::vector<std::byte>& bytes, Scalar scalar, size_t index) {
  uint64_t bits = 0;
  std::memcpy(&bits, &bytes[index * bytes_of(scalar)], bytes_of(scalar));
  return bits;
}

bool is_near(Scalar scalar, Tolerance tolerance, double expected, double actual) {
  if (expected == actual) return true;
  if (tolerance.ulps == 0 || std::isnan(expected) || std::isnan(actual)) return false;
  // An infinity stands one place past the largest float.
  const double limit = 4 / smallest_normal(scalar);
  expected = std::clamp(expected, -limit, limit);
  const double error = std::fabs(std::clamp(actual, -limit, limit) - expected);
  const double size = std::max({std::fabs(expected), tolerance.floor, smallest_normal(scalar)});
  const double epsilon = number_from(scalar, bits_from(scalar, 1) + 1) - 1;
  const bool both_tiny = std::max(std::fabs(expected), std::fabs(actual)) <= smallest_normal(scalar);
  return both_tiny || error <= tolerance.ulps * std::ldexp(epsilon, std::ilogb(size));
}

/// `stored` is how the bits are held, and `slot` what they were computed as.
std::optional<std::string> difference(bool exact, Scalar stored, const Slot& slot, uint64_t expected, uint64_t actual) {
  if (same_bits(stored, expected, actual)) return std::nullopt;
  if (!exact && is_float(stored) &&
      is_near(slot.scalar, slot.tolerance, number_from(stored, expected), number_from(stored, actual))) {
    return std::nullopt;
  }
  std::string text =
      fmt::format("is {}, and the interpreter's is {}", describe(stored, actual), describe(stored, expected));
  if (slot.tolerance.ulps > 0) text += fmt::format(", give or take {} last places", slot.tolerance.ulps);
  return text;
}

}  // namespace

std::optional<std::string> first_difference(const Case& tested, const Memory& expected, const Memory& actual) {
  if (expected == actual) return std::nullopt;
  const size_t slots = tested.slots.size();
  for (size_t i = 0; i < slots; ++i) {
    const Slot& slot = tested.slots[i];
    const Scalar stored = is_float(slot.scalar) ? Scalar::F32 : slot.scalar == Scalar::I32 ? Scalar::I32 : Scalar::U32;
    for (size_t at = i; at < expected[0].size() / 4; at += slots) {
      if (const auto found = difference(tested.exact, stored, slot, element(expected[0], stored, at),
                                        element(actual[0], stored, at))) {
        return fmt::format("in invocation {}, {}\n{}", at / slots, slot.origin, *found);
      }
    }
  }
  for (size_t i = 1; i < tested.storages.size(); ++i) {
    const Storage& storage = tested.storages[i];
    const Scalar scalar = storage.scalar;
    for (size_t at = 0; at < storage.bytes.size() / bytes_of(scalar); ++at) {
      if (const auto found = difference(tested.exact, scalar, {scalar}, element(expected[i], scalar, at),
                                        element(actual[i], scalar, at))) {
        return fmt::format("scalar {} of the storage under `{}`\n{}", at, storage.name, *found);
      }
    }
  }
  return std::nullopt;
}

}  // namespace spate::test::differential
