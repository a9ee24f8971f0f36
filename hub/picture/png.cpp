#include <algorithm>
#include <new>

#include <png.h>

#include "spate/compiler/base/fail.hpp"
#include "spate/hub/picture/formats.hpp"

namespace spate::hub::pictures {
namespace {

[[noreturn]] void fail_png(png_structp /*png*/, const char* text) { fail("a damaged PNG: {}", text); }

void take_png_bytes(png_structp png, png_bytep to, size_t count) {
  std::string_view& rest = *static_cast<std::string_view*>(png_get_io_ptr(png));
  if (count > rest.size()) fail("a PNG that is cut short");
  std::ranges::copy(rest.substr(0, count), to);
  rest.remove_prefix(count);
}

struct PngReader {
  PngReader() = default;
  PngReader(const PngReader&) = delete;
  PngReader& operator=(const PngReader&) = delete;
  ~PngReader() { png_destroy_read_struct(&png, &info, nullptr); }

  png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, nullptr, fail_png, [](png_structp, const char*) {});
  png_infop info = png_create_info_struct(png);
};

/// Text and colour profiles are compressed, and may unpack to far more than the file. EXIF is kept unparsed,
/// since the library drops a block that some programs start as a JPEG's.
void skip_unused_chunks(png_structp png) {
  png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
  png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_ALWAYS, reinterpret_cast<png_const_bytep>("eXIf"), 1);
}

}  // namespace

Stored decode_png(std::string_view bytes, Reading reading) {
  const PngReader reader;
  const auto [png, info] = std::pair(reader.png, reader.info);
  if (info == nullptr) throw std::bad_alloc();
  png_set_read_fn(png, &bytes, take_png_bytes);
  png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
  skip_unused_chunks(png);
  png_read_info(png, info);
  Stored stored{picture_of_size(png_get_image_width(png, info), png_get_image_height(png, info))};
  if (reading == Reading::Header) return stored;

  png_set_expand(png);
  png_set_strip_16(png);
  png_set_gray_to_rgb(png);
  png_set_add_alpha(png, 0xFF, PNG_FILLER_AFTER);
  const int passes = png_set_interlace_handling(png);
  png_read_update_info(png, info);

  // Each pass of an interlaced picture adds to every row, so only then are all of them held.
  const size_t row_bytes = size_t{4} * stored.picture.width;
  const size_t rows_held = passes == 1 ? 1 : stored.picture.height;
  std::vector<uint8_t> rows(rows_held * row_bytes);
  for (int pass = 1; pass <= passes; ++pass) {
    for (size_t y = 0; y < stored.picture.height; ++y) {
      const std::span row = std::span(rows).subspan(y % rows_held * row_bytes, row_bytes);
      png_read_row(png, row.data(), nullptr);
      if (pass == passes) append_opaque(stored, row, reading);
    }
  }
  png_read_end(png, info);

  png_unknown_chunkp exif = nullptr;
  if (png_get_unknown_chunks(png, info, &exif) > 0) stored.exif.assign(exif->data, exif->data + exif->size);
  return stored;
}

}  // namespace spate::hub::pictures
