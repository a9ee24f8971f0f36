#include "spate/compiler/targets/text/names.hpp"

#include <fmt/format.h>

namespace spate::targets::text {
namespace {

constexpr size_t kLongestStem = 80;

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

}  // namespace

bool is_listed(std::string_view word, std::string_view words) { return words.contains(fmt::format(" {} ", word)); }

std::string to_identifier(std::string_view text) {
  std::string name;
  bool gap = false;
  for (const char c : text) {
    if (name.size() >= kLongestStem) break;
    if (!is_letter(c) && !is_digit(c)) {
      gap = true;
      continue;
    }
    if (name.empty() && is_digit(c)) {
      name += 'v';
    } else if (gap && !name.empty()) {
      name += '_';
    }
    name += c;
    gap = false;
  }
  return name;
}

std::string Names::claim(std::string_view wanted, std::string_view fallback) {
  std::string stem = to_identifier(wanted);
  const bool invented = stem.empty();
  if (invented) stem = fallback;
  uint32_t& number = next_number_[stem];
  Claim claim{.counter = &number, .count_before = number};
  do {
    claim.name = number == 0 ? stem : fmt::format("{}{}{}", stem, invented ? "" : "_", number);
    if (is_reserved_(claim.name)) claim.name += '_';
    ++number;
  } while (!taken_.insert(claim.name).second);
  return claims_.emplace_back(std::move(claim)).name;
}

Names::Scope::~Scope() {
  for (; names_.claims_.size() > outer_; names_.claims_.pop_back()) {
    const Claim& claim = names_.claims_.back();
    names_.taken_.erase(claim.name);
    *claim.counter = claim.count_before;
  }
}

}  // namespace spate::targets::text
