#include "spate/hub/speech/voices.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>
#include <ranges>

#include <fmt/ranges.h>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/base/file.hpp"
#include "spate/compiler/base/text.hpp"

namespace spate::hub {
namespace {

constexpr size_t kStyleBytes = kStyleSize * sizeof(float);

/// The usual voice, and those that stand in for OpenAI's.
const std::map<std::string, std::string> kStandIns{
    {"", "af_heart"},        {"alloy", "af_alloy"},  {"ash", "am_adam"},  {"ballad", "bm_lewis"},
    {"cedar", "am_fenrir"},  {"coral", "af_heart"},  {"echo", "am_echo"}, {"fable", "bm_fable"},
    {"marin", "af_kore"},    {"nova", "af_nova"},    {"onyx", "am_onyx"}, {"sage", "af_sarah"},
    {"shimmer", "af_bella"}, {"verse", "am_michael"}};

/// NAME, or NAME(WEIGHT).
std::pair<std::string, float> weighted_name(std::string_view part) {
  const size_t open = part.find('(');
  if (open == std::string_view::npos) return {std::string(part), 1};
  float weight = 0;
  const char* end = std::from_chars(part.data() + open + 1, part.data() + part.size(), weight).ptr;
  if (std::string_view(end, part.data() + part.size()) != ")" || !(weight >= 1e-6 && weight <= 1e6)) {
    fail("{} must be a voice and a weight above 0, as af_heart(2) is", excerpt(part));
  }
  return {std::string(part.substr(0, open)), weight};
}

}  // namespace

Voice Voice::read(const std::filesystem::path& file) {
  const std::string bytes = read_file(file);
  if (bytes.size() % kStyleBytes != 0 || bytes.size() < kMostPhonemes * kStyleBytes) {
    fail("{} has {} bytes, and a voice has {}: {} rows of {} f32, as in Kokoro's ONNX repository", file.string(),
         bytes.size(), kMostPhonemes * kStyleBytes, kMostPhonemes, kStyleSize);
  }
  const std::string name = file.filename();
  Voice voice{.accent = name.starts_with("bf_") || name.starts_with("bm_") ? Accent::British : Accent::American,
              .styles = std::vector<float>(size_t{kMostPhonemes} * kStyleSize)};
  std::memcpy(voice.styles.data(), bytes.data(), kMostPhonemes * kStyleBytes);
  if (!std::ranges::all_of(voice.styles, [](float number) { return std::abs(number) < 1e3; })) {
    fail("{} is not a voice: its numbers are out of range", file.string());
  }
  return voice;
}

std::span<const float, kStyleSize> Voice::style_for(size_t phonemes) const {
  return std::span(styles).subspan((phonemes - 1) * kStyleSize).first<kStyleSize>();
}

Voices::Voices(const std::vector<std::filesystem::path>& folders) {
  for (const std::filesystem::path& folder : folders) {
    std::error_code absent;
    for (const auto& entry : std::filesystem::directory_iterator(folder, absent)) {
      if (entry.path().extension() == ".bin") files_[entry.path().stem()] = entry.path();
    }
  }
}

std::vector<std::string> Voices::names() const { return files_ | std::views::keys | std::ranges::to<std::vector>(); }

const std::filesystem::path& Voices::file_of(const std::string& name) const {
  if (files_.empty())
    fail("there are no voices: put them in the model's folder `voices`, or name a folder with --voices");
  if (files_.contains(name)) return files_.at(name);
  if (!kStandIns.contains(name)) fail("there is no voice {}; there are {}", excerpt(name), fmt::join(names(), ", "));
  // Where the stand-in itself is missing, the voice most like it by its name: sex, then accent.
  const std::string& ideal = kStandIns.at(name);
  const auto likeness = [&](const auto& entry) {
    return std::tuple(entry.first == ideal, entry.first.find(ideal.substr(1, 2)) == 1,
                      entry.first.starts_with(ideal[0]));
  };
  return std::ranges::max_element(files_, {}, likeness)->second;
}

Voice Voices::find(std::string_view wanted) const {
  constexpr ptrdiff_t kMostInBlend = 8;
  if (wanted.empty()) return Voice::read(file_of(""));
  if (std::ranges::count(wanted, '+') >= kMostInBlend) fail("a blend has at most {} voices", kMostInBlend);
  Voice blend;
  float total = 0;
  for (const auto part : std::views::split(wanted, '+')) {
    const auto [name, weight] = weighted_name(std::string_view(part));
    if (name.empty()) fail("the blend {} lacks a name", excerpt(wanted));
    const Voice voice = Voice::read(file_of(name));
    if (total == 0) blend = voice;
    total += weight;
    for (size_t i = 0; i < voice.styles.size(); ++i)
      blend.styles[i] = std::lerp(blend.styles[i], voice.styles[i], weight / total);
  }
  return blend;
}

}  // namespace spate::hub
