#include "spate/hub/models/listener.hpp"

#include <algorithm>
#include <cmath>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/base/parallel.hpp"
#include "spate/hub/base/samples.hpp"
#include "spate/hub/layers/hearing/log_mel.hpp"

namespace spate::hub::hearing {

static_assert(kSampleRate == kHearingRate);

namespace {

Settings read_feature_settings(const Checkpoint& checkpoint) {
  std::error_code ignored;
  // A whole processor is saved with its feature extractor inside.
  if (const auto whole = checkpoint.path() / "processor_config.json"; std::filesystem::exists(whole, ignored)) {
    const Settings processor = Settings::read(whole);
    if (processor.has("feature_extractor")) return processor.object("feature_extractor");
  }
  const auto alone = checkpoint.path() / "preprocessor_config.json";
  return std::filesystem::exists(alone, ignored) ? Settings::read(alone)
                                                 : checkpoint.general().object("feature_extractor");
}

}  // namespace

Settings feature_settings(const Checkpoint& checkpoint, uint32_t mels) {
  const Settings settings = read_feature_settings(checkpoint);
  require(settings, "feature_size", mels);
  require(settings, "sampling_rate", kSampleRate);
  require(settings, "hop_length", kHop);
  return settings;
}

uint32_t size_in_units(const Settings& settings, std::string_view key, uint32_t fallback, uint32_t unit) {
  const uint32_t size = settings.size(key, fallback);
  if (size % unit != 0) settings.refuse(key, fmt::format("a multiple of {}", unit));
  return size;
}

void require(const Settings& settings, std::string_view key, uint32_t value) {
  if (settings.size(key, value) != value) settings.refuse(key, std::to_string(value));
}

void require(const Settings& settings, std::string_view key, const std::string& value) {
  if (settings.text(key, value) != value) settings.refuse(key, fmt::format("{:?}", value));
}

void check_clips(std::span<const std::vector<float>> clips, uint32_t most) {
  // Far above full scale, and far below where a frame's power would overflow.
  constexpr float kLoudest = 1e10F;
  if (clips.empty() || clips.size() > most) fail("the model takes 1 to {} clips together, not {}", most, clips.size());
  std::vector<size_t> unfit(clips.size());
  run_in_parallel(clips.size(), [&](size_t i) { unfit[i] = first_beyond(clips[i], kLoudest); });
  for (size_t i = 0; i < clips.size(); ++i) {
    const std::vector<float>& clip = clips[i];
    if (clip.empty() || clip.size() > kLongestClip)
      fail("a clip has 1 to {} samples, not {}", kLongestClip, clip.size());
    if (unfit[i] < clip.size()) fail("sample {} of a clip is {}, which is no sound", unfit[i], clip[unfit[i]]);
  }
}

void fail_for_overflow(Scalar precision) {
  fail("the model's logits aren't finite: {}",
       precision == Scalar::F16 ? "it may need the precision f32" : "its weights may be damaged");
}

uint64_t need_for(uint64_t weight_bytes, uint64_t working_bytes) {
  // The small buffers of recordings, staging, and the rest of an allocator's block.
  constexpr uint64_t kSundries = uint64_t{24} << 20;
  // The pool rounds small buffers up by an eighth at most, and large ones by far less.
  return weight_bytes + (weight_bytes / 128) + working_bytes + (working_bytes / 8) + kSundries;
}

}  // namespace spate::hub::hearing
