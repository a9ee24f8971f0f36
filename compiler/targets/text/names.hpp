#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

namespace spate::targets::text {

/// Whether a language, or a printer's own helpers, have a use for a word. Such a name is given a final `_`.
using IsReserved = bool (*)(std::string_view);

/// Whether `word` is one of `words`, each of which has a space on both sides.
bool is_listed(std::string_view word, std::string_view words);

/// The nearest ASCII identifier to any text, with no underscore first, last or beside another. It may be empty.
std::string to_identifier(std::string_view text);

/// Hands out identifiers. None shadows another, so an expression means the same wherever it is written.
class Names {
 public:
  explicit Names(IsReserved is_reserved) : is_reserved_(is_reserved) {}

  /// A free identifier as like `wanted` as can be, or like `fallback` when nothing of it is left.
  std::string claim(std::string_view wanted, std::string_view fallback);

  /// Frees, when it ends, the names that were claimed during it.
  class Scope {
   public:
    explicit Scope(Names& names) : names_(names), outer_(names.claims_.size()) {}
    ~Scope();
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

   private:
    Names& names_;
    size_t outer_;
  };

 private:
  struct Claim {
    std::string name;
    uint32_t* counter;
    uint32_t count_before;
  };

  IsReserved is_reserved_;
  std::unordered_set<std::string> taken_;
  std::unordered_map<std::string, uint32_t> next_number_;  ///< By stem, so that many namesakes take linear time.
  std::vector<Claim> claims_;
};

}  // namespace spate::targets::text
