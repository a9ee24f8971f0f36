// libsndfile stops an MP3 at its guess of the length, which is far too short for some.

#include <mpg123.h>

#include "spate/compiler/base/fail.hpp"
#include "spate/hub/media/decoders.hpp"

namespace spate::hub {
namespace {

/// In samples, if the encoder wrote it into the first frame; and otherwise 0, as the library would only guess.
int64_t declared_length(mpg123_handle* handle) {
  long delay = -1;
  mpg123_getstate(handle, MPG123_ENC_DELAY, &delay, nullptr);
  return delay < 0 ? 0 : mpg123_length(handle);
}

}  // namespace

SoundDecoder mp3_decoder_for(const ByteRange& bytes) {
  constexpr int64_t kAtOnce = 1 << 14;
  constexpr int64_t kLongestFrame = 1152;
  const std::shared_ptr<mpg123_handle> handle(mpg123_new(nullptr, nullptr), mpg123_delete);
  if (!handle || mpg123_param(handle.get(), MPG123_ADD_FLAGS, MPG123_QUIET | MPG123_FORCE_FLOAT, 0) != MPG123_OK ||
      mpg123_open_feed(handle.get()) != MPG123_OK) {
    fail("an MP3, whose decoder can't start");
  }
  return [handle, bytes, fed = int64_t{0}, declared = int64_t{0}, decoded = int64_t{0}] mutable {
    SoundBlock block{.samples = std::vector<float>(kAtOnce)};
    size_t made = 0;
    while (made == 0) {
      // The format is that of the samples that come next.
      long rate = 0;
      int status = mpg123_getformat2(handle.get(), &rate, &block.channels, nullptr, 1);
      block.rate = static_cast<int>(rate);
      if (status == MPG123_OK) status = mpg123_read(handle.get(), block.samples.data(), kAtOnce * sizeof(float), &made);
      if (status == MPG123_ERR) fail("damaged: {}", mpg123_strerror(handle.get()));
      if (made != 0 || status == MPG123_NEW_FORMAT) continue;
      const std::string more = bytes.read(fed, kAtOnce);
      if (more.empty()) break;
      fed += std::ssize(more);
      mpg123_feed(handle.get(), reinterpret_cast<const unsigned char*>(more.data()), more.size());
    }
    block.samples.resize(made / sizeof(float));
    if (made == 0 && decoded + kLongestFrame < declared)
      fail("cut short: it has {} of its {} samples", decoded, declared);
    if (made != 0 && decoded == 0) declared = declared_length(handle.get());
    if (made != 0) decoded += std::ssize(block.samples) / block.channels;
    return block;
  };
}

}  // namespace spate::hub
