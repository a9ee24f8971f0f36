#include <array>
#include <cstdio>
#include <memory>

#include <jpeglib.h>
// This needs the one above.
#include <jerror.h>

#include "spate/compiler/base/fail.hpp"
#include "spate/hub/picture/formats.hpp"

namespace spate::hub::pictures {
namespace {

/// Encoders write about ten. Each goes over the whole picture, so a small file of thousands would take minutes.
constexpr int kMostScans = 100;

[[noreturn]] void fail_jpeg(j_common_ptr jpeg) {
  if (jpeg->err->msg_code == JWRN_JPEG_EOF) fail("a JPEG that is cut short");
  std::array<char, JMSG_LENGTH_MAX> text{};
  jpeg->err->format_message(jpeg, text.data());
  fail("a damaged or unsupported JPEG: {}", text.data());
}

/// Where the library only warns, it goes on to fill the rest with grey. These few are slips of cameras, and lose
/// nothing.
void judge_jpeg_message(j_common_ptr jpeg, int level) {
  const int code = jpeg->err->msg_code;
  const bool harmless = code == JWRN_EXTRANEOUS_DATA || code == JWRN_JFIF_MAJOR || code == JWRN_NOT_SEQUENTIAL;
  if (level < 0 && !harmless) fail_jpeg(jpeg);
}

void limit_scans(j_common_ptr jpeg) {
  if (reinterpret_cast<j_decompress_ptr>(jpeg)->input_scan_number > kMostScans)
    fail("a JPEG of more than {} scans", kMostScans);
}

/// Files hold each ink inverted, as Adobe's programs write it.
void append_inks(Picture& picture, std::span<const uint8_t> cmyk) {
  for (size_t at = 0; at < cmyk.size(); at += 4) {
    for (size_t ink = 0; ink < 3; ++ink)
      picture.rgb.push_back(static_cast<uint8_t>(((cmyk[at + ink] * cmyk[at + 3]) + 127) / 255));
  }
}

std::string exif_of(const jpeg_decompress_struct& jpeg) {
  for (jpeg_saved_marker_ptr marker = jpeg.marker_list; marker != nullptr; marker = marker->next) {
    const std::string_view data(reinterpret_cast<const char*>(marker->data), marker->data_length);
    if (data.starts_with("Exif")) return std::string(data);
  }
  return {};
}

}  // namespace

Stored decode_jpeg(std::string_view bytes, Reading reading) {
  jpeg_error_mgr errors{};
  jpeg_progress_mgr progress{.progress_monitor = limit_scans};
  jpeg_decompress_struct jpeg{.err = jpeg_std_error(&errors)};
  errors.error_exit = fail_jpeg;
  errors.emit_message = judge_jpeg_message;
  const std::unique_ptr<jpeg_decompress_struct, decltype(&jpeg_destroy_decompress)> owner(&jpeg,
                                                                                          jpeg_destroy_decompress);
  jpeg_create_decompress(&jpeg);
  jpeg.progress = &progress;
  jpeg_mem_src(&jpeg, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
  jpeg_save_markers(&jpeg, JPEG_APP0 + 1, 0xFFFF);
  jpeg_read_header(&jpeg, TRUE);

  Stored stored{picture_of_size(jpeg.image_width, jpeg.image_height), exif_of(jpeg)};
  if (reading == Reading::Header) return stored;
  const bool has_inks = jpeg.out_color_space == JCS_CMYK;
  if (!has_inks) jpeg.out_color_space = JCS_RGB;
  jpeg_start_decompress(&jpeg);
  std::vector<uint8_t> row(size_t{jpeg.output_width} * jpeg.output_components);
  for (JSAMPROW start = row.data(); jpeg.output_scanline < jpeg.output_height;) {
    jpeg_read_scanlines(&jpeg, &start, 1);
    if (has_inks) {
      append_inks(stored.picture, row);
    } else {
      stored.picture.rgb.append_range(row);
    }
  }
  return stored;
}

}  // namespace spate::hub::pictures
