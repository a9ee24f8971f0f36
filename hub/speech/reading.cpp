#include "spate/hub/speech/reading.hpp"

#include <algorithm>
#include <numeric>

#include <nlohmann/json.hpp>

#include "spate/compiler/base/fail.hpp"
#include "spate/hub/formats/json.hpp"
#include "spate/hub/text/unicode.hpp"

namespace spate::hub {

bool SpeechText::knows(const std::filesystem::path& folder) {
  std::error_code ignored;
  const std::filesystem::path config = folder / "config.json";
  return std::filesystem::exists(config, ignored) &&
         member(read_json(config), "model_type") == "style_text_to_speech_2";
}

SpeechText::SpeechText(std::filesystem::path folder, std::optional<std::filesystem::path> voices)
    : folder_(std::move(folder)), more_voices_(std::move(voices)) {
  if (!knows(folder_)) fail("{} is not Kokoro, as onnx-community/Kokoro-82M-v1.0-ONNX has it", folder_.string());
  if (more_voices_ && !std::filesystem::is_directory(*more_voices_))
    fail("{} is not a folder of voices", more_voices_->string());
  const std::filesystem::path file = folder_ / "tokenizer.json";
  const nlohmann::json tokenizer = read_json(file);
  for (const auto& [phoneme, id] : member(member(tokenizer, "model"), "vocab").items()) {
    if (phoneme.empty() || !id.is_number_unsigned()) fail("{} has no vocabulary of phonemes", file.string());
    // The 0 stands at each end, and is no phoneme.
    if (id != 0) ids_[character_at(phoneme, 0).code] = id.get<uint32_t>();
  }
  if (ids_.empty()) fail("{} has no vocabulary of phonemes", file.string());
}

Voices SpeechText::voices() const { return Voices({folder_ / "voices", more_voices_.value_or("")}); }

const Pronouncer& SpeechText::pronouncer(Accent accent) const {
  const std::scoped_lock lock(mutex_);
  return pronouncers_.try_emplace(accent, accent).first->second;
}

std::vector<uint32_t> SpeechText::ids_of(std::u32string_view phonemes) const {
  std::vector<uint32_t> ids;
  for (const char32_t phoneme : phonemes) {
    if (!ids_.contains(phoneme))
      fail("the model has no phoneme {:?} (U+{:04X})", to_utf8(phoneme), static_cast<uint32_t>(phoneme));
    ids.push_back(ids_.at(phoneme));
  }
  return ids;
}

Reading::Reading(const SpeechText& model, std::string text, Voice voice, const ReadingOptions& options)
    : model_(model), text_(std::move(text)), voice_(std::move(voice)), options_(options) {
  require_utf8(text_, "the text");
  if (!options.is_phonemes) return;
  while (const std::optional<Utterance> utterance = next_phonemes()) model_.ids_of(utterance->phonemes);
  position_ = 0;
}

/// Whole words up to the end of a sentence, or as many as fit.
std::optional<Utterance> Reading::next_phonemes() {
  constexpr std::string_view kSpace = " \t\r\n";
  Utterance utterance;
  std::u32string& all = utterance.phonemes;
  while ((position_ = std::min(text_.find_first_not_of(kSpace, position_), text_.size())) < text_.size()) {
    std::u32string word;
    size_t end = position_;
    while (end < text_.size() && !kSpace.contains(text_[end]) && word.size() < kMostPhonemes) {
      const Character character = character_at(text_, end);
      word += character.code;
      end += character.size;
    }
    if (!all.empty() && all.size() + 1 + word.size() > kMostPhonemes) break;
    if (!all.empty()) all += U' ';
    utterance.words.push_back({position_, end, all.size(), all.size() + word.size()});
    all += word;
    position_ = end;
    if (std::u32string_view(U".!?").contains(all.back())) break;
  }
  return all.empty() ? std::nullopt : std::optional(utterance);
}

size_t Reading::characters_before(size_t byte) {
  for (; counted_bytes_ < byte; ++counted_bytes_) counted_characters_ += (text_[counted_bytes_] & 0xC0) != 0x80 ? 1 : 0;
  return counted_characters_;
}

std::optional<Passage> Reading::next(const Speak& speak) {
  std::optional<Utterance> utterance =
      options_.is_phonemes ? next_phonemes() : model_.pronouncer(voice_.accent).next(text_, position_, kMostPhonemes);
  if (!utterance && samples_ == 0) fail("the text has nothing to say");
  if (!utterance) return std::nullopt;

  Speech speech =
      speak(model_.ids_of(utterance->phonemes), voice_.style_for(utterance->phonemes.size()), options_.speed);
  // With the pause before them, the first i + 1 durations end where phoneme i starts.
  std::inclusive_scan(speech.durations.begin(), speech.durations.end(), speech.durations.begin());
  const auto start_of = [&](size_t phoneme) {
    return static_cast<double>(samples_ + (uint64_t{speech.durations.at(phoneme)} * kFrameSamples)) / kSpeakingRate;
  };
  Passage passage{.samples = std::move(speech.samples), .warnings = std::move(utterance->warnings)};
  for (const char32_t phoneme : utterance->phonemes) passage.phonemes += to_utf8(phoneme);
  for (const SpokenWord& word : utterance->words) {
    passage.words.push_back({text_.substr(word.text_begin, word.text_end - word.text_begin),
                             characters_before(word.text_begin), start_of(word.phoneme_begin),
                             start_of(word.phoneme_end)});
  }
  samples_ += passage.samples.size();
  return passage;
}

std::string json_of(std::span<const WordTime> words) {
  nlohmann::ordered_json all = nlohmann::ordered_json::array();
  for (const WordTime& word : words)
    all.push_back({{"word", word.word}, {"offset", word.offset}, {"start", word.start}, {"end", word.end}});
  return all.dump();
}

}  // namespace spate::hub
