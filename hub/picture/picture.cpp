#include "spate/hub/picture/picture.hpp"

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/base/file.hpp"
#include "spate/hub/picture/formats.hpp"
#include "spate/hub/picture/orientation.hpp"

namespace spate::hub {
namespace pictures {
namespace {

bool has_at(std::string_view bytes, size_t offset, std::string_view mark) {
  return offset <= bytes.size() && bytes.substr(offset).starts_with(mark);
}

/// Of the kinds that people often have, and that aren't read.
std::string_view other_kind(std::string_view bytes) {
  using namespace std::string_view_literals;
  if (bytes.starts_with("GIF8")) return "a GIF";
  if (bytes.starts_with("BM")) return "a BMP";
  if (bytes.starts_with("II*\0"sv) || bytes.starts_with("MM\0*"sv)) return "a TIFF";
  if (bytes.starts_with("%PDF")) return "a PDF";
  if (bytes.starts_with("<svg") || bytes.starts_with("<?xml")) return "an SVG or other XML";
  return has_at(bytes, 4, "ftyp") ? "HEIC, AVIF or a video" : "";
}

Stored decode_any(std::string_view bytes, Reading reading) {
  if (bytes.empty()) fail("empty");
  if (bytes.starts_with("\x89PNG")) return decode_png(bytes, reading);
  if (bytes.starts_with("\xFF\xD8")) return decode_jpeg(bytes, reading);
  if (bytes.starts_with("RIFF") && has_at(bytes, 8, "WEBP")) return decode_webp(bytes, reading);
  if (const std::string_view kind = other_kind(bytes); !kind.empty()) fail("{}; convert it to PNG, JPEG or WebP", kind);
  fail("not PNG, JPEG or WebP");
}

Stored decode_named(std::string_view bytes, std::string_view name, Reading reading) {
  try {
    return decode_any(bytes, reading);
  } catch (const Error& error) {
    fail("{} is {}", name, error.what());
  }
}

}  // namespace
}  // namespace pictures

Picture decode_picture(std::string_view bytes, std::string_view name, Ground ground) {
  pictures::Stored stored = pictures::decode_named(bytes, name, pictures::Reading::OverWhite);
  if (ground == Ground::Contrasting && stored.has_clear_parts && stored.lightness > 0) {
    stored = {};  // So that only one is held.
    stored = pictures::decode_named(bytes, name, pictures::Reading::OverBlack);
  }
  return pictures::upright(std::move(stored.picture), stored.exif);
}

uint64_t decoded_bytes(std::string_view bytes, std::string_view name) {
  const Picture empty = pictures::decode_named(bytes, name, pictures::Reading::Header).picture;
  return uint64_t{3} * empty.width * empty.height;
}

Picture read_picture(const std::filesystem::path& file, Ground ground) {
  return decode_picture(read_file(file), file.string(), ground);
}

}  // namespace spate::hub
