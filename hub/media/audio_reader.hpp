#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

namespace spate::hub {

/// Decodes WAV, FLAC, MP3 or Ogg a piece at a time, to one channel at one rate. A file that is damaged, or of another
/// kind, gets an Error that names it and the cause.
class AudioReader {
 public:
  /// A pipe is read to its end first.
  AudioReader(const std::filesystem::path& file, uint32_t rate);
  /// The bytes outlive it.
  AudioReader(std::string_view bytes, std::string name, uint32_t rate);
  ~AudioReader();

  /// Appends some samples, and gives whether more may follow.
  bool read(std::vector<float>& samples);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace spate::hub
