#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace spate::lsp {

/// As the protocol counts: from 0, and in UTF-16 units. A line ends in "\n", "\r\n" or "\r".
struct Position {
  uint32_t line = 0;
  uint32_t character = 0;
};

/// A position past its line's end is that end; one past the text is the text's end.
size_t offset_of(std::string_view text, const Position& position);
Position position_of(std::string_view text, size_t offset);

/// For any scheme but `file`, a made-up path in no folder.
std::filesystem::path path_of(std::string_view uri);
std::string uri_of(const std::filesystem::path& path);

}  // namespace spate::lsp
