#include "spate/hub/models/whisper/whisper.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include <fmt/ranges.h>

#include "spate/compiler/base/fail.hpp"
#include "spate/hub/models/whisper/network.hpp"
#include "spate/hub/models/whisper/transcript.hpp"

namespace spate::hub::whisper {
namespace {

// The rest of a clip counts as silent when the model says so, and is unsure of its words. They are OpenAI's figures.
constexpr float kSilentAbove = 0.6F;
constexpr double kUnsureBelow = -1;

uint32_t slots_on(const DeviceInfo& device) { return device.kind == DeviceKind::Gpu ? 8 : 4; }

std::vector<std::string> codes_of(const SpecialTokens& special) {
  if (special.languages.empty()) return {"en"};
  return special.languages | std::views::keys | std::ranges::to<std::vector>();
}

/// A clip on its way. It takes one round of decoding, and more if the decoder stops short of its end.
struct Job {
  std::vector<float> samples;
  Heard heard;
  Token language = 0;
  std::optional<uint32_t> first_row = 0;  ///< Of this round; none once the clip is done.
  double log_probability = 0;             ///< The sum over `count` tokens.
  size_t count = 0;

  struct Round {
    std::vector<Token> tokens;
    double log_probability = 0;
    float no_speech = 0;
    bool ended = false;
  } round;
};

class Whisper : public Recognizer {
 public:
  Whisper(const Checkpoint& checkpoint, const Destination& destination, const Registry& registry, Scalar precision)
      : device_(*destination.device),
        registry_(registry),
        precision_(precision),
        config_(checkpoint),
        tokenizer_(Tokenizer::load(checkpoint.path())),
        weights_(load_checked(checkpoint, destination)) {}

  uint32_t most_clips() const override { return slots_on(device_.info()); }

  void begin(std::span<const std::vector<float>> clips, const Listening& listening) override {
    jobs_.clear();
    hearing::check_clips(clips, most_clips());
    const std::vector<std::string> codes = codes_of(config_.tokens);
    if (!listening.language.empty() && !std::ranges::contains(codes, listening.language))
      fail("the model doesn't know the language {:?}; it knows {}", listening.language, fmt::join(codes, ", "));
    const auto asked = config_.tokens.languages.find(listening.language);
    const Token language = asked == config_.tokens.languages.end() ? 0 : asked->second;
    detects_ = listening.language.empty() && !config_.tokens.languages.empty();
    prompt_ = tokens_of_prompt(listening.prompt);
    timed_ = listening.timestamps;
    for (const std::vector<float>& clip : clips) jobs_.push_back({.samples = clip, .language = language});
    next_slot_ = 0;
    stage_ = Stage::Encoding;
  }

  std::optional<std::vector<Heard>> advance() override {
    if (jobs_.empty()) fail("the recognizer has no clips to work on");
    if (!network_) network_.emplace(device_, registry_, config_, weights_, precision_, most_clips());
    Network& network = *network_;
    switch (stage_) {
      case Stage::Encoding: encode_next(network); break;
      case Stage::Detecting: detect(network); break;
      case Stage::Decoding: decode_next(network); break;
    }
    if (std::ranges::any_of(jobs_, [](const Job& job) { return job.first_row.has_value(); })) return std::nullopt;
    return take_results();
  }

 private:
  enum class Stage : uint8_t { Encoding, Detecting, Decoding };

  Weights load_checked(const Checkpoint& checkpoint, const Destination& destination) const {
    if (tokenizer_.find("<|endoftext|>") != config_.tokens.end) {
      fail("{}: <|endoftext|> isn't token {} of tokenizer.json, as generation_config.json has it",
           checkpoint.path().string(), config_.tokens.end);
    }
    return hearing::load_weights<Weights>(checkpoint, destination, precision_, config_, device_.info().view_bytes);
  }

  /// Its last tokens, up to half the decoder's positions.
  std::vector<Token> tokens_of_prompt(std::string_view prompt) const {
    constexpr std::string_view kSpace = " \t\r\n";
    const size_t first = prompt.find_first_not_of(kSpace);
    if (first == std::string_view::npos) return {};
    const std::string_view trimmed = prompt.substr(first, prompt.find_last_not_of(kSpace) + 1 - first);
    std::vector<Token> text = tokenizer_.encode(MarkedText(fmt::format(" {}", trimmed), true));
    std::erase_if(text, [&](Token token) { return token >= config_.tokens.end; });
    std::vector<Token> tokens{config_.tokens.previous};
    tokens.append_range(std::span(text).last(std::min<size_t>(text.size(), (config_.positions / 2) - 1)));
    return tokens;
  }

  void encode_next(Network& network) {
    const Job& job = jobs_[next_slot_];
    if (job.first_row) network.encode(next_slot_, job.samples, 2 * *job.first_row);
    if (++next_slot_ < jobs_.size()) return;
    // A prompt would sway the language, so that is then found in a step of its own.
    if (detects_ && !prompt_.empty()) {
      stage_ = Stage::Detecting;
    } else {
      open_round(network);
    }
  }

  void detect(Network& network) {
    const std::vector<Token> alone{config_.tokens.start, 0, config_.tokens.transcribe};
    network.open({.tokens = std::vector(jobs_.size(), alone)});
    take_languages(network.step(0));
    open_round(network);
  }

  void take_languages(std::span<const kernels::TokenChoice> choices) {
    for (size_t i = 0; i < jobs_.size(); ++i) {
      jobs_[i].language = choices[jobs_.size() + i].token;
      if (jobs_[i].language >= config_.vocabulary) hearing::fail_for_overflow(precision_);
    }
    detects_ = false;
  }

  void open_round(Network& network) {
    const SpecialTokens& special = config_.tokens;
    Opening opening{.start = static_cast<uint32_t>(prompt_.size()), .detects = detects_, .timed = timed_};
    for (Job& job : jobs_) {
      std::vector<Token>& tokens = opening.tokens.emplace_back(prompt_);
      tokens.push_back(special.start);
      if (!special.languages.empty()) tokens.insert(tokens.end(), {job.language, special.transcribe});
      if (!timed_) tokens.push_back(special.no_timestamps);
      job.round = {.ended = !job.first_row};
    }
    network.open(std::move(opening));
    position_ = 0;
    stage_ = Stage::Decoding;
  }

  void decode_next(Network& network) {
    const Opening& opening = network.opening();
    if (position_ < opening.start) {
      network.absorb(position_);
      position_ = std::min(position_ + kPromptSpan, opening.start);
      return;
    }
    const std::vector<kernels::TokenChoice> choices = network.step(position_);
    if (detects_) take_languages(choices);
    for (size_t i = 0; i < jobs_.size(); ++i) {
      Job::Round& round = jobs_[i].round;
      if (position_ == opening.start) round.no_speech = std::exp(choices[jobs_.size() + i].log_probability);
      if (round.ended || position_ + 1 < opening.size()) continue;
      const auto [token, log_probability] = choices[i];
      if (token >= config_.vocabulary || !std::isfinite(log_probability)) hearing::fail_for_overflow(precision_);
      round.tokens.push_back(token);
      round.log_probability += log_probability;
      round.ended = token == config_.tokens.end || position_ + 2 == config_.positions;
    }
    ++position_;
    if (!std::ranges::all_of(jobs_, [](const Job& job) { return job.round.ended; })) return;
    for (Job& job : jobs_) close_round(job);
    next_slot_ = 0;
    stage_ = Stage::Encoding;
  }

  void close_round(Job& job) const {
    if (!job.first_row) return;
    const Job::Round& round = job.round;
    const Window window{.first_row = *job.first_row,
                        .clip_seconds = static_cast<double>(job.samples.size()) / kHearingRate};
    if (window.first_row == 0) {
      job.heard.no_speech = round.no_speech;
    } else if (round.no_speech > kSilentAbove &&
               round.log_probability / static_cast<double>(round.tokens.size()) < kUnsureBelow) {
      job.first_row.reset();
      return;
    }
    const Transcript transcript = read_transcript(round.tokens, tokenizer_, config_.tokens, window, timed_);
    job.heard.segments.append_range(transcript.segments);
    job.first_row = transcript.resume_at;
    job.log_probability += round.log_probability;
    job.count += round.tokens.size();
  }

  std::vector<Heard> take_results() {
    std::vector<Heard> results;
    for (Job& job : std::exchange(jobs_, {})) {
      job.heard.language = "en";
      for (const auto& [code, token] : config_.tokens.languages) {
        if (token == job.language) job.heard.language = code;
      }
      job.heard.log_probability = static_cast<float>(job.log_probability / static_cast<double>(job.count));
      results.push_back(std::move(job.heard));
    }
    return results;
  }

  Device& device_;
  const Registry& registry_;
  Scalar precision_;
  Config config_;
  Tokenizer tokenizer_;
  Weights weights_;
  std::optional<Network> network_;

  std::vector<Job> jobs_;  ///< By slot.
  std::vector<Token> prompt_;
  bool detects_ = false;  ///< Whether the languages are still to be found.
  bool timed_ = false;
  Stage stage_ = Stage::Encoding;
  uint32_t next_slot_ = 0;
  uint32_t position_ = 0;
};

}  // namespace

RecognizerFacts facts_of(const Checkpoint& checkpoint, const DeviceInfo& device, Scalar precision) {
  const Config config(checkpoint);
  const uint64_t weights = hearing::measure_weights<Weights>(checkpoint, precision, config, device.view_bytes).bytes();
  hearing::Arena arena(nullptr, precision);
  const Memory measured(arena, config, slots_on(device));
  return {.weight_bytes = weights,
          .need = hearing::need_for(weights, arena.bytes()),
          .languages = codes_of(config.tokens),
          .takes_prompt = true};
}

std::unique_ptr<Recognizer> load(const Checkpoint& checkpoint, const Destination& destination, const Registry& registry,
                                 Scalar precision) {
  return std::make_unique<Whisper>(checkpoint, destination, registry, precision);
}

}  // namespace spate::hub::whisper
