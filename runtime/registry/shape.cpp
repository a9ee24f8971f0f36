#include "spate/runtime/registry/shape.hpp"

#include <algorithm>
#include <bit>
#include <charconv>

#include <fmt/format.h>

namespace spate {
namespace {

constexpr uint64_t kWideElements = 8;
constexpr uint64_t kLargestClass = uint64_t{1} << 63;

std::string_view take_word(std::string_view& text) {
  const std::string_view word = text.substr(0, text.find(' '));
  text.remove_prefix(std::min(text.size(), word.size() + 1));
  return word;
}

/// Takes the number off the end of a word; 0 if there is none.
uint64_t take_number(std::string_view& word) {
  const std::string_view digits = word.substr(word.find_last_not_of("0123456789") + 1);
  word.remove_suffix(digits.size());
  uint64_t number = 0;
  std::from_chars(digits.begin(), digits.end(), number);
  return number;
}

}  // namespace

std::string shape_class(std::span<const Size> sizes) {
  std::string text;
  for (const auto& [name, value] : sizes) {
    text += fmt::format("{}{}=", text.empty() ? "" : " ", name);
    if (!value) {
      text += '*';
      continue;
    }
    if (*value > kWideElements && *value % kWideElements != 0) text += '~';
    text += std::to_string(*value == 0 ? 0 : std::bit_ceil(std::min(*value, kLargestClass)));
  }
  return text;
}

std::optional<uint32_t> class_distance(std::string_view one, std::string_view other) {
  uint32_t distance = 0;
  while (!one.empty() || !other.empty()) {
    std::string_view first = take_word(one);
    std::string_view second = take_word(other);
    if (first == second) continue;
    const auto [least, most] = std::minmax({take_number(first), take_number(second)});
    if (first != second || least <= kWideElements || most / 2 != least) return std::nullopt;
    ++distance;
  }
  return distance;
}

}  // namespace spate
