#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>
#include <vector>

namespace spate::hub {

/// A picture of more is refused from its header.
inline constexpr uint64_t kMostPixels = uint64_t{1} << 26;
/// And one with a longer side, which is JPEG's own limit. A pixel of a resized copy would be the sum of too many.
inline constexpr uint32_t kLongestPictureSide = 65535;

/// Upright and opaque.
struct Picture {
  uint32_t width = 0;
  uint32_t height = 0;
  std::vector<uint8_t> rgb;  ///< Rows from the top, with no padding; three bytes a pixel.
};

/// What shows through the transparent parts. A contrasting one is black behind a light picture, and else white.
enum class Ground : uint8_t { White, Contrasting };

/// Decodes PNG, JPEG or WebP, turned as its EXIF says. A file that is damaged, too large, or of another kind gets an
/// Error that gives `name` and the cause.
Picture decode_picture(std::string_view bytes, std::string_view name, Ground ground = Ground::White);
Picture read_picture(const std::filesystem::path& file, Ground ground = Ground::White);
/// The size that its `rgb` would have. It reads only the header, and throws as above for a fault there.
uint64_t decoded_bytes(std::string_view bytes, std::string_view name);

}  // namespace spate::hub
