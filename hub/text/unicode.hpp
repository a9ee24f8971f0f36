#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "spate/hub/text/marked_text.hpp"

namespace spate::hub {

inline constexpr std::string_view kReplacementCharacter = "\uFFFD";

struct Character {
  enum class State : unsigned char { Whole, Unfinished, Invalid };

  char32_t code = 0xFFFD;
  size_t size = 0;  ///< When it isn't whole, the bytes that one U+FFFD stands for.
  State state = State::Whole;
};

/// The UTF-8 character that begins at `at`, which is inside the text.
Character character_at(std::string_view text, size_t at);
/// The one that ends just before `end`, which is above zero.
Character character_before(std::string_view text, size_t end);
std::string to_utf8(char32_t code);

/// The offset of the first byte that isn't part of a whole character.
std::optional<size_t> find_invalid_utf8(std::string_view text);
/// Throws an Error that names `subject` and the byte.
void require_utf8(std::string_view text, std::string_view subject);

/// Unicode's White_Space property.
bool is_white_space(char32_t code);
/// What `\w` matches.
bool is_word_character(char32_t code);
/// What Python shows unescaped in a string's `repr`.
bool is_printable(char32_t code);
char32_t to_upper(char32_t code);
char32_t to_lower(char32_t code);

/// Normalisation form C, or with `compatible` KC.
MarkedText compose(const MarkedText& text, bool compatible);

}  // namespace spate::hub
