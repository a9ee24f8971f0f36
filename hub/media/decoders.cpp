#include "spate/hub/media/decoders.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "spate/compiler/base/fail.hpp"
#include "spate/hub/media/sound_file.hpp"

namespace spate::hub {
namespace {

/// Of the kinds that people often have, and that aren't read.
std::string_view other_kind(std::string_view start) {
  if (start.size() > 8 && start.substr(4).starts_with("ftyp")) return "MP4 or M4A";
  if (start.starts_with("\x1A\x45\xDF\xA3")) return "WebM or Matroska";
  if (start.starts_with("\xFF\xF1") || start.starts_with("\xFF\xF9")) return "AAC";
  if (start.starts_with("\x30\x26\xB2\x75")) return "WMA";
  return start.starts_with("#!AMR") ? "AMR" : "";
}

/// What libsndfile reads as one file.
class LibrarySound final : public SoundBytes {
 public:
  explicit LibrarySound(ByteRange bytes) : bytes_(std::move(bytes)) {
    try {
      file_ = open(SFM_READ, info_);
    } catch (const Error& error) {
      fail("not WAV, FLAC, MP3 or Ogg that can be read: {}", error.what());
    }
    check_lengths();
  }

  bool is_mp3() const { return (info_.format & SF_FORMAT_TYPEMASK) == SF_FORMAT_MPEG; }

  SoundBlock next() {
    constexpr int kAtOnce = 1 << 15;
    SoundBlock block{info_.samplerate, info_.channels, std::vector<float>(kAtOnce)};
    // Never beyond the end, where a tag may follow.
    const sf_count_t wanted = std::min<sf_count_t>(kAtOnce / info_.channels, info_.frames - frames_read_);
    const sf_count_t count = wanted == 0 ? 0 : sf_readf_float(file_.get(), block.samples.data(), wanted);
    frames_read_ += count;
    if (frames_read_ < info_.frames && sf_error(file_.get()) != SF_ERR_NO_ERROR)
      fail("damaged: {}", sf_strerror(file_.get()));
    if (count == 0 && frames_read_ < info_.frames && info_.frames != SF_COUNT_MAX) {
      fail("damaged: it should last {:.2f} s", static_cast<double>(info_.frames) / info_.samplerate);
    }
    block.samples.resize(count * info_.channels);
    return block;
  }

 private:
  int64_t size() const override { return bytes_.size; }
  int64_t read(int64_t offset, char* bytes, int64_t count) override {
    count = std::min(count, bytes_.size - offset);
    return count <= 0 ? 0 : bytes_.read_file(bytes_.first + offset, bytes, count);
  }

  /// The library reads what there is of a WAV whose header is wrong, and at most says so in its log.
  void check_lengths() const {
    constexpr long long kUnknownLength = 0x7FFF0000;  // From here up, as programs write it into a pipe.
    constexpr int64_t kLongestHeader = 1 << 14;
    constexpr std::string_view kOther = " (should be ";
    std::array<char, 4096> log{};
    sf_command(file_.get(), SFC_GET_LOG_INFO, log.data(), log.size() - 1);
    if (const char* line = std::strstr(log.data(), "\ndata : ")) {
      char* rest = nullptr;
      const long long declared = std::strtoll(std::strchr(line, ':') + 1, &rest, 10);
      const long long present =
          std::string_view(rest).starts_with(kOther) ? std::strtoll(rest + kOther.size(), nullptr, 10) : declared;
      if (declared > present && declared < kUnknownLength)
        fail("cut short: it has {} of its {} bytes of sound", present, declared);
    }
    if (std::strstr(log.data(), "does not match value from 'ds64'") != nullptr)
      fail("cut short: its length isn't what its header says");
    if (info_.frames == 0 && bytes_.size > kLongestHeader) {
      fail("unfinished: it has {} bytes, and its header says that it has no sound", bytes_.size);
    }
  }

  ByteRange bytes_;
  SF_INFO info_{};
  SoundFile file_{nullptr, sf_close};
  sf_count_t frames_read_ = 0;
};

/// Up to the end of the page that ends the stream which starts here. A page has a name, flags, and a table of sizes.
int64_t end_of_ogg_stream(const ByteRange& bytes, int64_t at) {
  constexpr size_t kHeader = 27;
  for (int open = 0;;) {
    const std::string page = bytes.read(at, kHeader + 255);
    if (page.size() < kHeader) break;
    if (!page.starts_with("OggS")) fail("damaged: it has no page at byte {}", at);
    const size_t parts = static_cast<uint8_t>(page[kHeader - 1]);
    at += static_cast<int64_t>(kHeader + parts);
    for (const char size : page.substr(kHeader, parts)) at += static_cast<uint8_t>(size);
    if (at > bytes.size) break;
    open += ((page[5] & 2) != 0 ? 1 : 0) - ((page[5] & 4) != 0 ? 1 : 0);
    if (open <= 0) return at;
  }
  fail("cut short: its last page is missing");
}

/// An Ogg may be several streams, one after another, of which the library would read only the first.
SoundDecoder ogg_decoder_for(const ByteRange& bytes) {
  return [bytes, end = int64_t{0}, stream = std::shared_ptr<LibrarySound>()] mutable {
    SoundBlock block = stream ? stream->next() : SoundBlock();
    while (block.samples.empty() && bytes.read(end, 4) == "OggS") {
      const int64_t start = std::exchange(end, end_of_ogg_stream(bytes, end));
      stream = std::make_shared<LibrarySound>(ByteRange{start, end - start, bytes.read_file});
      block = stream->next();
    }
    return block;
  };
}

}  // namespace

std::string ByteRange::read(int64_t offset, int64_t count) const {
  std::string bytes(std::clamp<int64_t>(size - offset, 0, count), '\0');
  if (!bytes.empty()) bytes.resize(read_file(first + offset, bytes.data(), std::ssize(bytes)));
  return bytes;
}

SoundDecoder decoder_for(const ByteRange& bytes) {
  const std::string start = bytes.read(0, 16);
  if (start.empty()) fail("empty");
  if (const std::string_view kind = other_kind(start); !kind.empty())
    fail("{}; convert it to WAV, FLAC, MP3 or Ogg", kind);
  if (start.starts_with("OggS")) return ogg_decoder_for(bytes);
  const auto sound = std::make_shared<LibrarySound>(bytes);
  if (sound->is_mp3()) return mp3_decoder_for(bytes);
  return [sound] { return sound->next(); };
}

}  // namespace spate::hub
