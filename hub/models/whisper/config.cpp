#include "spate/hub/models/whisper/config.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "spate/hub/models/listener.hpp"
#include "spate/kernels/listening/decoding.hpp"

namespace spate::hub::whisper {
namespace {

constexpr uint32_t kTransform = 400;
/// A prompt takes at most half, and the four opening tokens must leave room for text.
constexpr uint32_t kFewestPositions = 16;

StackShape read_stack(const Settings& settings, const std::string& name, uint32_t width) {
  const std::string heads_key = name + "_attention_heads";
  const uint32_t heads = settings.size(heads_key, 6);
  if (width % (8 * heads) != 0 || width / heads > kernels::kWidestHead) {
    settings.refuse(heads_key, fmt::format("one that divides d_model, {}, into multiples of 8 up to {}", width,
                                           kernels::kWidestHead));
  }
  return {
      .layers = settings.size(name + "_layers", 4), .heads = heads, .hidden = settings.size(name + "_ffn_dim", 1536)};
}

/// One token from `first` up to `end`.
Token token_within(const Settings& settings, std::string_view key, Token first, Token end) {
  const std::vector<Token> ids = settings.tokens(key);
  if (ids.size() != 1 || ids[0] < first || ids[0] >= end)
    settings.refuse(key, fmt::format("a token id from {} to {}", first, int64_t{end} - 1));
  return ids[0];
}

SpecialTokens read_tokens(const Settings& settings, uint32_t vocabulary) {
  SpecialTokens tokens{.end = token_within(settings, "eos_token_id", 0, vocabulary),
                       .suppressed = settings.tokens("suppress_tokens"),
                       .suppressed_first = settings.tokens("begin_suppress_tokens")};
  tokens.no_timestamps = token_within(settings, "no_timestamps_token_id", tokens.end + 3, vocabulary - 1);
  const auto special = [&](const Settings& holder, std::string_view key) {
    return token_within(holder, key, tokens.end + 1, tokens.no_timestamps);
  };
  tokens.start = special(settings, "decoder_start_token_id");
  tokens.previous =
      settings.has("prev_sot_token_id") ? special(settings, "prev_sot_token_id") : tokens.no_timestamps - 2;
  constexpr std::string_view kLatest = "max_initial_timestamp_index";
  tokens.opening_times = 1 + (settings.is_zero(kLatest) ? 0 : settings.size(kLatest, vocabulary));

  if (!settings.flag("is_multilingual", settings.has("lang_to_id"))) return tokens;
  tokens.transcribe = special(settings.object("task_to_id"), "transcribe");
  const Settings languages = settings.object("lang_to_id");
  for (const std::string& key : languages.keys()) {
    if (!key.starts_with("<|") || !key.ends_with("|>") || key.size() <= 4)
      settings.refuse("lang_to_id", "an object with keys such as <|en|>");
    tokens.languages[key.substr(2, key.size() - 4)] = special(languages, key);
  }
  if (tokens.languages.empty()) settings.refuse("lang_to_id", "the languages of this multilingual model");
  return tokens;
}

}  // namespace

Config::Config(const Checkpoint& checkpoint) {
  const Settings& settings = checkpoint.general();
  hearing::require(settings, "activation_function", "gelu");
  hearing::require(settings, "max_source_positions", kRows);
  width = settings.size("d_model", 384);
  vocabulary = settings.size("vocab_size", 51865);
  positions = settings.size("max_target_positions", 448);
  if (positions < kFewestPositions || positions > kernels::kMostKeys)
    settings.refuse("max_target_positions", fmt::format("from {} to {}", kFewestPositions, kernels::kMostKeys));
  tied = settings.flag("tie_word_embeddings", true);
  encoder = read_stack(settings, "encoder", width);
  decoder = read_stack(settings, "decoder", width);

  features = {.mels = settings.size("num_mel_bins", 80), .frame = kTransform, .window = kTransform, .periodic = true};
  const Settings extractor = hearing::feature_settings(checkpoint, features.mels);
  hearing::require(extractor, "n_fft", kTransform);
  hearing::require(extractor, "chunk_length", kLongestClip / kHearingRate);

  tokens = read_tokens(Settings::read(checkpoint.path() / "generation_config.json"), vocabulary);
}

}  // namespace spate::hub::whisper
