#include "spate/hub/text/byte_alphabet.hpp"

#include <array>
#include <charconv>

#include <fmt/format.h>

#include "spate/hub/text/unicode.hpp"

namespace spate::hub {
namespace {

// The printable bytes of Latin-1 stand for themselves; the other 68 take the codes from 256 up, in order.
constexpr auto kCodeOfByte = [] {
  std::array<char32_t, 256> codes{};
  char32_t next = 256;
  for (char32_t byte = 0; byte < 256; ++byte) {
    const bool printable = (byte > ' ' && byte < 0x7F) || (byte > 0xA0 && byte != 0xAD);
    codes[byte] = printable ? byte : next++;
  }
  return codes;
}();

constexpr auto kByteOfCode = [] {
  std::array<int, 256 + 68> bytes{};
  bytes.fill(-1);
  for (int byte = 0; byte < 256; ++byte) bytes[kCodeOfByte[byte]] = byte;
  return bytes;
}();

}  // namespace

std::string to_byte_alphabet(std::string_view bytes) {
  std::string result;
  for (const char byte : bytes) result += to_utf8(kCodeOfByte[static_cast<unsigned char>(byte)]);
  return result;
}

std::optional<std::string> from_byte_alphabet(std::string_view spelling) {
  std::string result;
  for (size_t at = 0; at < spelling.size();) {
    const Character character = character_at(spelling, at);
    if (character.code >= kByteOfCode.size() || kByteOfCode[character.code] < 0) return std::nullopt;
    result += static_cast<char>(kByteOfCode[character.code]);
    at += character.size;
  }
  return result;
}

std::string fallback_token(unsigned char byte) { return fmt::format("<0x{:02X}>", byte); }

std::optional<char> fallback_byte(std::string_view token_text) {
  if (token_text.size() != 6 || !token_text.starts_with("<0x") || !token_text.ends_with('>')) return std::nullopt;
  unsigned char byte = 0;
  if (std::from_chars(&token_text[3], &token_text[5], byte, 16).ptr != &token_text[5]) return std::nullopt;
  return static_cast<char>(byte);
}

}  // namespace spate::hub
