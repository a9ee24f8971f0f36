#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace spate {

/// The number of UTF-8 characters.
size_t count_characters(std::string_view text);

/// For a message: in quotes, escaped, and cut with "..." after 200 bytes.
std::string excerpt(std::string_view text);

/// The candidate that `word` is most likely a misspelling of, for "did you mean".
std::optional<std::string> closest_word(std::string_view word, std::span<const std::string> candidates);

}  // namespace spate
