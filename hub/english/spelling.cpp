#include "spate/hub/english/spelling.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <span>

#include <utf8proc.h>

#include "spate/hub/text/unicode.hpp"

namespace spate::hub::english {
namespace {

/// What Unicode doesn't decompose.
constexpr std::string_view kPlainLetters =
    "ß=ss|æ=ae|Æ=Ae|œ=oe|Œ=Oe|ø=o|Ø=O|ł=l|Ł=L|đ=d|Đ=D|ð=th|Ð=Th|þ=th|Þ=Th|ı=i|ħ=h|Ħ=H|’='|‘='|ʼ='|´='|`='|‐=-|‑=-|⁄=/";

}  // namespace

bool is_in_capitals(std::string_view word) {
  return std::ranges::any_of(word, is_capital) && std::ranges::none_of(word, is_small);
}

std::string lowered(std::string_view word) {
  std::string result(word);
  for (char& letter : result) {
    if (is_capital(letter)) letter = static_cast<char>(letter - 'A' + 'a');
  }
  return result;
}

std::optional<std::string> to_ascii(std::string_view text) {
  constexpr auto kOptions =
      static_cast<utf8proc_option_t>(UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT | UTF8PROC_STRIPMARK | UTF8PROC_IGNORE);
  std::string result;
  for (const char32_t code : to_codes(text)) {
    if (code < 0x80 && code != '`') {
      result += static_cast<char>(code);
      continue;
    }
    if (const auto plain = look_up(kPlainLetters, to_utf8(code))) {
      result += *plain;
      continue;
    }
    std::array<utf8proc_int32_t, 8> parts{};
    const auto count =
        utf8proc_decompose_char(static_cast<utf8proc_int32_t>(code), parts.data(), parts.size(), kOptions, nullptr);
    if (count < 0 || count > std::ssize(parts)) return std::nullopt;
    for (const char32_t part : std::span(parts).first(count)) {
      const std::string letter = to_utf8(part);
      const auto plain = part < 0x80 ? letter : look_up(kPlainLetters, letter);
      if (!plain) return std::nullopt;
      result += *plain;
    }
  }
  return result;
}

std::u32string to_codes(std::string_view text) {
  std::u32string codes;
  for (size_t at = 0; at < text.size();) {
    const Character character = character_at(text, at);
    codes += character.code;
    at += character.size;
  }
  return codes;
}

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> parts;
  for (size_t at = 0; at < text.size();) {
    const size_t end = std::min(text.find_first_of(separators, at), text.size());
    if (end > at) parts.push_back(text.substr(at, end - at));
    at = end + 1;
  }
  return parts;
}

bool is_among(std::string_view word, std::string_view list) {
  if (word.empty()) return false;
  for (size_t at = 0; (at = list.find(word, at)) != std::string_view::npos; ++at) {
    const size_t end = at + word.size();
    if ((at == 0 || list[at - 1] == ' ') && (end == list.size() || list[end] == ' ')) return true;
  }
  return false;
}

std::optional<std::string_view> look_up(std::string_view table, std::string_view key) {
  for (size_t at = 0; (at = table.find(key, at)) != std::string_view::npos; ++at) {
    const std::string_view rest = table.substr(at + key.size());
    if ((at == 0 || table[at - 1] == '|') && rest.starts_with('=')) return rest.substr(1, rest.find('|') - 1);
  }
  return std::nullopt;
}

std::string any_key(std::string_view table) {
  std::vector<std::string_view> keys = split(table, "|");
  for (std::string_view& key : keys) key = key.substr(0, key.find('=', 1));
  std::ranges::sort(keys, std::greater{}, &std::string_view::size);
  std::string group = "(";
  for (const std::string_view key : keys) group.append("\\Q").append(key).append("\\E|");
  group.back() = ')';
  return group;
}

}  // namespace spate::hub::english
