#pragma once

#include <string_view>

#include "spate/hub/english/rule.hpp"

namespace spate::hub::english {

/// Cuts text into tokens. It looks only a fixed way to each side, so it can start at any token of any text.
class Scanner {
 public:
  static constexpr size_t kReach = 4096;

  /// Reads nothing that starts before `position`.
  Scanner(std::string_view text, size_t position, Accent accent);

  /// The token at `at`, which is inside the text, as if that ended `reach` bytes on or after one character.
  /// Throws an Error where the text isn't UTF-8.
  Token read(size_t at, size_t reach = kReach);

 private:
  std::string_view text_;
  Accent accent_;
  size_t begin_;    ///< Of what the rules may see.
  size_t checked_;  ///< Up to here that is valid.
};

}  // namespace spate::hub::english
