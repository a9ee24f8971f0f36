#include "spate/hub/engine/sampler.hpp"

#include <algorithm>
#include <cstring>

namespace spate::hub {
namespace {

bool has_penalty(const kernels::Sampling& how) {
  return how.repetition_penalty != 1 || how.presence_penalty != 0 || how.frequency_penalty != 0;
}

template <typename T>
T element_of(std::span<const std::byte> bytes, size_t index) {
  T value{};
  std::memcpy(&value, &bytes[index * sizeof value], sizeof value);
  return value;
}

}  // namespace

Sampler::Sampler(Device& device, uint32_t rows, uint32_t vocabulary)
    : device_(device),
      vocabulary_(vocabulary),
      alternatives_(std::min(vocabulary, kMostAlternatives)),
      settings_(device.allocate<kernels::Sampling>(rows)),
      scratch_(kernels::SamplingScratch::allocate(device, rows, vocabulary)) {}

uint64_t Sampler::bytes_for(uint32_t rows, uint32_t vocabulary) {
  // A key and a count for each token, and a little for each bundle.
  return uint64_t{rows} * vocabulary * 9;
}

void Sampler::begin(std::span<const Draw> draws) {
  std::vector<kernels::Sampling> settings(settings_.size());
  counts_tokens_ = gives_odds_ = false;
  for (size_t row = 0; row < draws.size(); ++row) {
    const Draw& draw = draws[row];
    draw.sampling.check();
    settings[row] = draw.sampling;
    gives_odds_ |= draw.wants_odds;
    // Without a penalty, a row's counts change nothing.
    if (!has_penalty(draw.sampling)) continue;
    counts_tokens_ = true;
    if (!counts_) counts_ = device_.allocate<uint32_t>(settings_.size() * vocabulary_);
    std::vector<uint32_t> counts(vocabulary_);
    for (const Token token : draw.seen) ++counts.at(token);
    device_.write(counts_.slice(row * vocabulary_, vocabulary_), std::as_bytes(std::span(counts)));
  }
  device_.write(settings_, std::as_bytes(std::span(settings)));
}

Sampler::Results Sampler::record(const Launch& launch, const BufferOf<float>& logits, const Uniform<uint32_t>& step,
                                 const BufferOf<uint32_t>& drawn) const {
  const auto rows = static_cast<uint32_t>(drawn.size());
  kernels::sample(launch, {.logits = logits,
                           .rows = rows,
                           .vocabulary = vocabulary_,
                           .settings = settings_,
                           .step = step,
                           .counts = counts_tokens_ ? counts_ : BufferOf<uint32_t>(),
                           .tokens = drawn,
                           .scratch = scratch_});
  Results results{.drawn = launch.recorder.read(drawn)};
  if (!gives_odds_) return results;

  const auto odds_of = [&](const BufferOf<uint32_t>& tokens, uint32_t k) {
    const BufferOf<float> values = device_.allocate<float>(tokens.size());
    kernels::log_probabilities(launch, {logits, rows, vocabulary_, k, tokens, values});
    return launch.recorder.read(values);
  };
  const BufferOf<uint32_t> likeliest = device_.allocate<uint32_t>(uint64_t{rows} * alternatives_);
  kernels::top_k(launch, {logits, rows, vocabulary_, alternatives_, device_.allocate<float>(likeliest.size()),
                          likeliest, scratch_});
  results.drawn_odds = odds_of(drawn, 1);
  results.likeliest = launch.recorder.read(likeliest);
  results.likeliest_odds = odds_of(likeliest, alternatives_);
  return results;
}

Odds Sampler::odds(Recording& recording, const Results& results, uint32_t row) const {
  Odds odds{.log_probability = element_of<float>(recording.result(results.drawn_odds), row)};
  for (size_t i = size_t{row} * alternatives_; i < size_t{row + 1} * alternatives_; ++i) {
    const auto token = element_of<Token>(recording.result(results.likeliest), i);
    if (token >= vocabulary_) break;
    odds.likeliest.push_back({token, element_of<float>(recording.result(results.likeliest_odds), i)});
  }
  return odds;
}

}  // namespace spate::hub
