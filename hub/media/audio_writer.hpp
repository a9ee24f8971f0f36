#pragma once

#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

namespace spate::hub {

/// Pcm is 16-bit little-endian samples, with no header.
enum class AudioFormat : uint8_t { Wav, Mp3, Flac, Opus, Pcm };
inline constexpr std::array<std::string_view, 5> kAudioFormatNames{"wav", "mp3", "flac", "opus", "pcm"};
inline constexpr std::array<std::string_view, 5> kAudioMediaTypes{"audio/wav", "audio/mpeg", "audio/flac", "audio/ogg",
                                                                  "audio/pcm"};
std::optional<AudioFormat> audio_format_named(std::string_view name);

struct ByteSink {
  std::function<void(std::string_view)> append;
  /// Without it, a header doesn't tell the length.
  std::function<void(uint64_t offset, std::string_view)> overwrite;
};

/// Encodes one channel as it comes. What the sink throws is passed on.
class AudioWriter {
 public:
  AudioWriter(AudioFormat format, uint32_t rate, ByteSink sink);
  /// Without `finish`, it writes no more.
  ~AudioWriter();

  void write(std::span<const float> samples);
  void finish();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace spate::hub
