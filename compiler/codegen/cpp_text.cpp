#include "spate/compiler/codegen/cpp_text.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/format.h>

namespace spate::codegen {
namespace {

constexpr std::string_view kReserved =
    // Keywords.
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t class"
    " co_await co_return co_yield compl concept const const_cast consteval constexpr constinit continue"
    " contract_assert decltype default delete do double dynamic_cast else enum explicit export extern false float for"
    " friend goto if inline int long mutable namespace new noexcept not not_eq nullptr operator or or_eq private"
    " protected public register reinterpret_cast requires return short signed sizeof static static_assert static_cast"
    " struct switch template this thread_local throw true try typedef typeid typename typeof union unsigned using"
    " virtual void volatile wchar_t while xor xor_eq"
    // Macros that a caller has too, and so could not write.
    " EOF INFINITY NAN NULL assert errno i386 linux offsetof setjmp stderr stdin stdout unix"
    // The lower-case macros of the C library's headers that the standard library's include.
    " alloca assert_perror be16toh be32toh be64toh htobe16 htobe32 htobe64 htole16 htole32 htole64 issubnormal le16toh"
    " le32toh le64toh math_errhandling pthread_cleanup_pop pthread_cleanup_pop_restore_np pthread_cleanup_push"
    " pthread_cleanup_push_defer_np sched_priority strdupa strndupa va_arg va_copy va_end va_start ";

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_capital(char c) { return c >= 'A' && c <= 'Z'; }
bool is_alphanumeric(char c) { return is_digit(c) || is_capital(c) || (c >= 'a' && c <= 'z'); }

/// C++ reserves names with two underscores in a row, and those that start with an underscore and a capital.
std::string sanitized(std::string_view name) {
  std::string identifier;
  for (const char letter : name) {
    if (is_alphanumeric(letter)) {
      identifier += letter;
    } else if (!identifier.empty() && identifier.back() != '_') {
      identifier += '_';
    }
  }
  if (identifier.empty()) return "unnamed";
  if (is_digit(identifier.front())) return "n" + identifier;
  return kReserved.contains(fmt::format(" {} ", identifier)) ? identifier + "_" : identifier;
}

}  // namespace

std::string cpp_literal(std::string_view bytes) {
  std::string literal = "\"";
  for (const unsigned char byte : bytes) {
    // A '?' could start a trigraph. An octal escape ends after three digits, whatever follows.
    if (byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\' && byte != '?') {
      literal += static_cast<char>(byte);
    } else {
      literal += '\\';
      for (const int shift : {6, 3, 0}) literal += static_cast<char>('0' + ((byte >> shift) & 7));
    }
  }
  return literal + '"';
}

bool is_cpp_namespace(std::string_view text) {
  const auto is_valid = [](auto part) { return sanitized(std::string_view(part)) == std::string_view(part); };
  return !text.empty() && std::ranges::all_of(std::views::split(text, std::string_view("::")), is_valid);
}

std::vector<std::string> cpp_identifiers(std::span<const std::string> names, std::set<std::string> taken,
                                         const std::string& companion_suffix) {
  const auto claim = [&](const std::string& identifier) {
    if (taken.contains(identifier) || taken.contains(identifier + companion_suffix)) return false;
    taken.insert({identifier, identifier + companion_suffix});
    return true;
  };
  std::vector<std::string> identifiers(names.size());
  for (size_t index = 0; index < names.size(); ++index) {
    if (sanitized(names[index]) == names[index] && claim(names[index])) identifiers[index] = names[index];
  }
  for (size_t index = 0; index < names.size(); ++index) {
    if (!identifiers[index].empty()) continue;
    const std::string base = sanitized(names[index]);
    std::string identifier = base;
    for (size_t number = 2; !claim(identifier); ++number) {
      identifier = fmt::format("{}{}{}", base, base.ends_with('_') ? "" : "_", number);
    }
    identifiers[index] = std::move(identifier);
  }
  return identifiers;
}

bool may_be_macro(std::string_view identifier) { return std::ranges::any_of(identifier, is_capital); }

}  // namespace spate::codegen
