#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace spate {

struct Size {
  std::string_view name;
  std::optional<uint64_t> value;  ///< None when it changes between replays.
};

/// Such as "m=4096 n=~512 position=*". Each size is rounded up to a power of two, and has a `~` when it is over 8 and
/// no multiple of 8, which rules out wide accesses.
std::string shape_class(std::span<const Size> sizes);

/// How many sizes differ between two classes. None unless the classes are neighbours: each of those sizes is 16 or more
/// in both, one doubling apart, and alike in alignment.
std::optional<uint32_t> class_distance(std::string_view one, std::string_view other);

}  // namespace spate
