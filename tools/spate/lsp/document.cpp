#include "spate/tools/spate/lsp/document.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>

#include <fmt/format.h>

namespace spate::lsp {
namespace {

/// Of the character that the byte starts; none for a byte inside one.
uint32_t units_of(unsigned char byte) {
  if ((byte & 0xC0) == 0x80) return 0;
  return byte >= 0xF0 ? 2 : 1;
}

bool ends_line(std::string_view text, size_t at) {
  return text[at] == '\n' || (text[at] == '\r' && !text.substr(at).starts_with("\r\n"));
}

std::string percent_encoded(std::string_view text, std::string_view kept) {
  std::string encoded;
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    encoded += std::isalnum(byte) != 0 || kept.contains(letter) ? std::string(1, letter) : fmt::format("%{:02X}", byte);
  }
  return encoded;
}

}  // namespace

size_t offset_of(std::string_view text, const Position& position) {
  size_t at = 0;
  for (uint32_t line = 0; line < position.line && at < text.size(); ++at) line += ends_line(text, at) ? 1 : 0;
  for (uint32_t units = 0; at < text.size() && text[at] != '\n' && text[at] != '\r'; ++at) {
    units += units_of(text[at]);
    if (units > position.character) break;
  }
  return at;
}

Position position_of(std::string_view text, size_t offset) {
  Position position;
  for (size_t at = 0; at < std::min(offset, text.size()); ++at) {
    position.character += units_of(text[at]);
    if (ends_line(text, at)) position = {.line = position.line + 1};
  }
  return position;
}

std::filesystem::path path_of(std::string_view uri) {
  if (!uri.starts_with("file:")) return percent_encoded(uri, "-.");
  uri.remove_prefix(std::string_view("file:").size());
  if (uri.starts_with("//")) uri.remove_prefix(std::min(uri.find('/', 2), uri.size()));
  std::string path;
  for (size_t at = 0; at < uri.size(); ++at) {
    const std::string_view digits = uri.substr(at + 1, 2);
    unsigned char byte = 0;
    const bool is_escape = uri[at] == '%' && digits.size() == 2 &&
                           std::from_chars(digits.begin(), digits.end(), byte, 16).ptr == digits.end();
    path += is_escape ? static_cast<char>(byte) : uri[at];
    if (is_escape) at += 2;
  }
  return path;
}

std::string uri_of(const std::filesystem::path& path) {
  return "file://" + percent_encoded(std::filesystem::absolute(path).string(), "/-._~");
}

}  // namespace spate::lsp
