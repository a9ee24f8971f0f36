#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace spate::hub {

/// Some bytes of a file.
struct ByteRange {
  int64_t first = 0;
  int64_t size = 0;
  /// Reads at an offset in the whole file, and gives how many there were.
  std::function<int64_t(int64_t offset, char* bytes, int64_t count)> read_file;

  std::string read(int64_t offset, int64_t count) const;
};

struct SoundBlock {
  int rate = 0;
  int channels = 0;
  std::vector<float> samples;  ///< The channels by turns. Empty at the end.
};

/// Gives the next block. Its Errors say what the file is, as in "cut short: …".
using SoundDecoder = std::function<SoundBlock()>;

/// Of any kind that is read.
SoundDecoder decoder_for(const ByteRange& bytes);
SoundDecoder mp3_decoder_for(const ByteRange& bytes);

}  // namespace spate::hub
