#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace spate::hub {

/// Byte-level vocabularies spell each byte with a printable character, as GPT-2 did: a space is "Ġ".
std::string to_byte_alphabet(std::string_view bytes);
/// None when a character is outside the alphabet.
std::optional<std::string> from_byte_alphabet(std::string_view spelling);

/// SentencePiece's token for a byte that the vocabulary can't spell otherwise: "<0x0A>".
std::string fallback_token(unsigned char byte);
std::optional<char> fallback_byte(std::string_view token_text);

}  // namespace spate::hub
