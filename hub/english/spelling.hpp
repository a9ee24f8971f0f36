#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace spate::hub::english {

constexpr bool is_capital(char letter) { return letter >= 'A' && letter <= 'Z'; }
constexpr bool is_small(char letter) { return letter >= 'a' && letter <= 'z'; }
constexpr bool is_letter(char letter) { return is_capital(letter) || is_small(letter); }
constexpr bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

/// Has a capital, and no small letter.
bool is_in_capitals(std::string_view word);
std::string lowered(std::string_view word);

/// Without accents, ligatures, typefaces and soft hyphens, and with plain apostrophes. None if more than ASCII is left.
std::optional<std::string> to_ascii(std::string_view text);

std::u32string to_codes(std::string_view text);

/// The parts that aren't empty.
std::vector<std::string_view> split(std::string_view text, std::string_view separators = " ");

/// Whether `word` is in a list whose words are separated by spaces.
bool is_among(std::string_view word, std::string_view list);

/// In a table written as "key=value|key=value".
std::optional<std::string_view> look_up(std::string_view table, std::string_view key);
/// The keys of such a table, as a group of a regular expression that prefers the longest.
std::string any_key(std::string_view table);

}  // namespace spate::hub::english
