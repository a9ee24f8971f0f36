#include "spate/kernels/sampling/sampling.hpp"

#include <limits>

#include "sampling_kernels.hpp"
#include "spate/compiler/base/fail.hpp"
#include "spate/kernels/common/operand.hpp"

namespace spate::kernels {
namespace {

/// As BUNDLE in keys.splash.
constexpr uint32_t kBundle = 16;

void check_range(std::string_view name, float value, float least, float most) {
  if (!(value >= least && value <= most))
    fail("sampling: {} is {}; it must be from {} to {}", name, value, least, most);
}

template <typename T>
BufferOf<T> checked(const OperandChecker& check, std::string_view name, const BufferOf<T>& buffer, uint32_t rows,
                    uint64_t each) {
  if (buffer.size() < rows * each)
    fail("{}: {} has {} elements, but {} rows need {}", check.operation(), name, buffer.size(), rows, rows * each);
  return buffer.slice(0, rows * each);
}

/// What the first pass reads, and what it leaves for the second.
struct Scores {
  Buffer logits;
  BufferOf<uint32_t> keys;
  BufferOf<uint32_t> peaks;
  BufferOf<float> masses;
};

Scores scores_for(Device& device, const OperandChecker& check, const Buffer& logits, uint32_t rows, uint32_t vocabulary,
                  SamplingScratch scratch) {
  check.sizes({{"rows", rows}, {"vocabulary", vocabulary}});
  const auto bundles = static_cast<uint32_t>(ceil_div(vocabulary, kBundle));
  check.indexable("logits", {.layers = rows, .rows = bundles, .columns = kBundle});
  const Buffer input = check.input("logits", logits, {.rows = rows, .columns = vocabulary}).buffer;
  if (!scratch.keys) scratch = SamplingScratch::allocate(device, rows, vocabulary);
  return {.logits = input,
          .keys = checked(check, "scratch", scratch.keys, rows, uint64_t{bundles} * kBundle),
          .peaks = checked(check, "scratch", scratch.peaks, rows, bundles),
          .masses = checked(check, "scratch", scratch.masses, rows, bundles)};
}

/// The later passes are the same for logits of every dtype.
Launch on_keys(const Launch& launch) {
  return {.recorder = launch.recorder, .registry = launch.registry, .dtype = "f32"};
}

}  // namespace

void Sampling::check() const {
  constexpr float kHuge = 1e30F;
  check_range("temperature", temperature, 0, kHuge);
  if (temperature != 0)
    check_range("a temperature other than 0", temperature, std::numeric_limits<float>::min(), kHuge);
  check_range("top_p", top_p, 0, 1);
  check_range("min_p", min_p, 0, 1);
  check_range("soft_cap", soft_cap, 0, kHuge);
  check_range("repetition_penalty", repetition_penalty, 1 / kHuge, kHuge);
  check_range("presence_penalty", presence_penalty, -kHuge, kHuge);
  check_range("frequency_penalty", frequency_penalty, -kHuge, kHuge);
}

SamplingScratch SamplingScratch::allocate(Device& device, uint32_t rows, uint32_t vocabulary) {
  const uint64_t bundles = rows * ceil_div(uint64_t{vocabulary}, kBundle);
  return {.keys = device.allocate<uint32_t>(bundles * kBundle),
          .peaks = device.allocate<uint32_t>(bundles),
          .masses = device.allocate<float>(bundles)};
}

BufferOf<Sampling> upload_sampling(Device& device, const std::vector<Sampling>& rows) {
  for (const Sampling& row : rows) row.check();
  return device.upload(rows);
}

void sample(const Launch& launch, const SampleArguments& arguments) {
  const uint32_t rows = arguments.rows;
  const uint32_t count = arguments.vocabulary;
  Device& device = launch.recorder.device();
  const OperandChecker check("sample", launch);
  const Scores scores = scores_for(device, check, arguments.logits, rows, count, arguments.scratch);
  const auto settings = checked(check, "settings", arguments.settings, rows, 1);
  const auto tokens = checked(check, "tokens", arguments.tokens, rows, 1);
  BufferOf<uint32_t> banned;
  BufferOf<uint32_t> counts;
  if (arguments.banned) banned = checked(check, "banned", arguments.banned, rows, ceil_div(count, 32));
  if (arguments.counts) counts = checked(check, "counts", arguments.counts, rows, count);

  ml::sample_scores(launch, {.logits = scores.logits,
                             .keys = scores.keys,
                             .peaks = scores.peaks,
                             .rows = rows,
                             .count = count,
                             .settings = Buffer(settings),
                             .banned = banned,
                             .counts = counts,
                             .masses = scores.masses,
                             .has_banned = banned ? 1U : 0U,
                             .has_counts = counts ? 1U : 0U,
                             .step = arguments.step});
  ml::sample_winner(on_keys(launch), {.keys = scores.keys,
                                      .peaks = scores.peaks,
                                      .rows = rows,
                                      .count = count,
                                      .settings = Buffer(settings),
                                      .masses = scores.masses,
                                      .counts = counts,
                                      .winners = tokens,
                                      .has_counts = counts ? 1U : 0U,
                                      .step = arguments.step});
}

void top_k(const Launch& launch, const TopKArguments& arguments) {
  const uint32_t rows = arguments.rows;
  const uint32_t count = arguments.vocabulary;
  const uint32_t k = arguments.k;
  Device& device = launch.recorder.device();
  const OperandChecker check("top_k", launch);
  const Scores scores = scores_for(device, check, arguments.logits, rows, count, arguments.scratch);
  if (k == 0 || k > count) fail("top_k: k is {}; it must be from 1 to the vocabulary's {}", k, count);
  const auto values = checked(check, "values", arguments.values, rows, k);
  const auto tokens = checked(check, "tokens", arguments.tokens, rows, k);
  const auto ranks = device.allocate<uint32_t>(2 * tokens.size());

  ml::top_k_scores(launch,
                   {.logits = scores.logits, .keys = scores.keys, .peaks = scores.peaks, .rows = rows, .count = count});
  ml::top_k_gather(on_keys(launch),
                   {.keys = scores.keys, .peaks = scores.peaks, .rows = rows, .count = count, .ranks = ranks, .k = k});
  ml::top_k_order(on_keys(launch), {.ranks = ranks, .values = values, .tokens = tokens, .rows = rows, .k = k});
}

void log_probabilities(const Launch& launch, const LogProbabilityArguments& arguments) {
  const uint32_t rows = arguments.rows;
  const uint32_t count = arguments.vocabulary;
  const OperandChecker check("log_probabilities", launch);
  check.sizes({{"rows", rows}, {"vocabulary", count}, {"k", arguments.k}});
  ml::log_probabilities(launch,
                        {.logits = check.input("logits", arguments.logits, {.rows = rows, .columns = count}).buffer,
                         .tokens = checked(check, "tokens", arguments.tokens, rows, arguments.k),
                         .values = checked(check, "values", arguments.values, rows, arguments.k),
                         .rows = rows,
                         .count = count,
                         .k = arguments.k});
}

}  // namespace spate::kernels
