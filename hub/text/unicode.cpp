#include "spate/hub/text/unicode.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include <utf8proc.h>

#include "spate/compiler/base/fail.hpp"

namespace spate::hub {
namespace {

bool is_ascii(char byte) { return static_cast<unsigned char>(byte) < 0x80; }
int combining_class(utf8proc_int32_t code) { return utf8proc_get_property(code)->combining_class; }

// In steps, since utf8proc's own ordering of combining marks takes quadratic time.
std::string compose_run(std::string_view text, bool compatible) {
  const auto options =
      static_cast<utf8proc_option_t>(UTF8PROC_STABLE | UTF8PROC_COMPOSE | (compatible ? UTF8PROC_COMPAT : 0));
  std::vector<utf8proc_int32_t> codes;
  for (size_t at = 0; at < text.size();) {
    const Character character = character_at(text, at);
    std::array<utf8proc_int32_t, 32> parts{};  // The longest decomposition has 18.
    const auto count = utf8proc_decompose_char(static_cast<utf8proc_int32_t>(character.code), parts.data(),
                                               parts.size(), options, nullptr);
    codes.insert(codes.end(), parts.begin(), parts.begin() + count);
    at += character.size;
  }
  for (auto first = codes.begin(); first != codes.end();) {
    const auto last = std::ranges::find(first, codes.end(), 0, combining_class);
    std::ranges::stable_sort(first, last, {}, combining_class);
    first = last == codes.end() ? last : last + 1;
  }
  codes.resize(utf8proc_normalize_utf32(codes.data(), std::ssize(codes), options));
  std::string result;
  for (const utf8proc_int32_t code : codes) result += to_utf8(static_cast<char32_t>(code));
  return result;
}

}  // namespace

Character character_at(std::string_view text, size_t at) {
  using enum Character::State;
  const auto lead = static_cast<unsigned char>(text[at]);
  if (lead < 0x80) return {.code = lead, .size = 1};
  if (lead < 0xC2 || lead > 0xF4) return {.size = 1, .state = Invalid};
  const size_t size = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  // The second byte's range rules out overlong forms, surrogates, and codes past U+10FFFF.
  unsigned least = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
  unsigned most = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
  char32_t code = lead & (0x7FU >> size);
  for (size_t i = 1; i < size; ++i) {
    if (at + i == text.size()) return {.size = i, .state = Unfinished};
    const auto byte = static_cast<unsigned char>(text[at + i]);
    if (byte < least || byte > most) return {.size = i, .state = Invalid};
    code = code << 6 | (byte & 0x3FU);
    least = 0x80;
    most = 0xBF;
  }
  return {.code = code, .size = size};
}

Character character_before(std::string_view text, size_t end) {
  size_t at = end - 1;
  while (at > 0 && (text[at] & 0xC0) == 0x80) --at;
  return character_at(text, at);
}

std::string to_utf8(char32_t code) {
  std::array<utf8proc_uint8_t, 4> bytes{};
  const auto size = utf8proc_encode_char(static_cast<utf8proc_int32_t>(code), bytes.data());
  return {bytes.begin(), bytes.begin() + size};
}

std::optional<size_t> find_invalid_utf8(std::string_view text) {
  for (size_t at = 0; at < text.size();) {
    const Character character = character_at(text, at);
    if (character.state != Character::State::Whole) return at;
    at += character.size;
  }
  return std::nullopt;
}

void require_utf8(std::string_view text, std::string_view subject) {
  if (const auto at = find_invalid_utf8(text)) {
    fail("{} is not UTF-8: it has the byte {:#04x} at offset {}", subject, static_cast<unsigned char>(text[*at]), *at);
  }
}

bool is_white_space(char32_t code) {
  if ((code >= '\t' && code <= '\r') || code == 0x85) return true;
  const auto category = utf8proc_category(static_cast<utf8proc_int32_t>(code));
  return category >= UTF8PROC_CATEGORY_ZS && category <= UTF8PROC_CATEGORY_ZP;
}

bool is_word_character(char32_t code) {
  const auto category = utf8proc_category(static_cast<utf8proc_int32_t>(code));
  const bool joiner = code == 0x200C || code == 0x200D;
  return (category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_NL) || category == UTF8PROC_CATEGORY_PC ||
         joiner;
}

bool is_printable(char32_t code) {
  const auto category = utf8proc_category(static_cast<utf8proc_int32_t>(code));
  return code == 0x20 || (category != UTF8PROC_CATEGORY_CN && category < UTF8PROC_CATEGORY_ZS);
}

char32_t to_upper(char32_t code) { return utf8proc_toupper(static_cast<utf8proc_int32_t>(code)); }
char32_t to_lower(char32_t code) { return utf8proc_tolower(static_cast<utf8proc_int32_t>(code)); }

MarkedText compose(const MarkedText& text, bool compatible) {
  // Nothing combines with what is before an ASCII character, so each run that starts at one stands alone.
  const std::string_view bytes = text.text();
  MarkedText result;
  size_t done = 0;
  for (size_t at = 0; at < bytes.size(); ++at) {
    if (is_ascii(bytes[at])) continue;
    const size_t begin = at > 0 ? at - 1 : 0;
    while (at < bytes.size() && !is_ascii(bytes[at])) ++at;
    const std::string_view run = bytes.substr(begin, at - begin);
    const std::string composed = compose_run(run, compatible);
    if (composed == run) continue;
    result.append(text, done, begin - done);
    result.append(composed, text.any_typed(begin, run.size()));
    done = at;
  }
  result.append(text, done);
  return result;
}

}  // namespace spate::hub
