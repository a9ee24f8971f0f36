#include <memory>

#include <webp/demux.h>

#include "spate/compiler/base/fail.hpp"
#include "spate/hub/picture/formats.hpp"

namespace spate::hub::pictures {

// The decoder of animations also reads still pictures.
Stored decode_webp(std::string_view bytes, Reading reading) {
  const WebPData data{reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size()};
  WebPDemuxState state = WEBP_DEMUX_PARSE_ERROR;
  const std::unique_ptr<WebPDemuxer, decltype(&WebPDemuxDelete)> chunks(WebPDemuxPartial(&data, &state),
                                                                        WebPDemuxDelete);
  if (state == WEBP_DEMUX_PARSE_ERROR) fail("a damaged WebP: its chunks don't fit together");
  if (state != WEBP_DEMUX_DONE) fail("a WebP that is cut short");
  Stored stored{picture_of_size(WebPDemuxGetI(chunks.get(), WEBP_FF_CANVAS_WIDTH),
                                WebPDemuxGetI(chunks.get(), WEBP_FF_CANVAS_HEIGHT))};
  if (reading == Reading::Header) return stored;

  const std::unique_ptr<WebPAnimDecoder, decltype(&WebPAnimDecoderDelete)> frames(WebPAnimDecoderNew(&data, nullptr),
                                                                                  WebPAnimDecoderDelete);
  uint8_t* rgba = nullptr;
  int time = 0;
  if (!frames || WebPAnimDecoderGetNext(frames.get(), &rgba, &time) == 0)
    fail("a damaged WebP: its pixels can't be decoded");
  append_opaque(stored, {rgba, size_t{4} * stored.picture.width * stored.picture.height}, reading);

  WebPChunkIterator exif{};
  if (WebPDemuxGetChunk(chunks.get(), "EXIF", 1, &exif) != 0)
    stored.exif.assign(exif.chunk.bytes, exif.chunk.bytes + exif.chunk.size);
  WebPDemuxReleaseChunkIterator(&exif);
  return stored;
}

}  // namespace spate::hub::pictures
