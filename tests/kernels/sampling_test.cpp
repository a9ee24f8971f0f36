#include "spate/kernels/sampling/sampling.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <gmock/gmock.h>

#include "spate/compiler/base/error.hpp"
#include "support.hpp"

namespace spate::kernels {
namespace {

using test::Tensor;
using testing::ElementsAre;
using testing::HasSubstr;
using Numbers = std::vector<double>;
using Tokens = std::vector<uint32_t>;

constexpr uint32_t kLongRow = 8200;
constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

Numbers random_logits(uint32_t count, uint32_t seed, double scale) {
  Numbers logits;
  for (const float number : test::random_floats(count, seed)) logits.push_back(scale * number);
  return logits;
}

/// The tokens that can be chosen, from the best down.
Tokens ranked(std::span<const double> logits) {
  Tokens tokens;
  for (uint32_t token = 0; token < logits.size(); ++token) {
    if (logits[token] > -kInfinity) tokens.push_back(token);
  }
  std::ranges::stable_sort(tokens, [&](uint32_t a, uint32_t b) { return logits[a] > logits[b]; });
  return tokens;
}

/// Each token's probability after the temperature and the filters.
Numbers chances(const Numbers& logits, const Sampling& how) {
  Tokens order = ranked(logits);
  if (how.top_k != 0 && how.top_k < order.size()) order.resize(how.top_k);
  const auto odds = [&](uint32_t token) { return std::exp((logits[token] - logits[order[0]]) / how.temperature); };
  double total = 0;
  for (const uint32_t token : order) total += odds(token);

  Numbers kept(logits.size());
  double sum = 0;
  for (const uint32_t token : order) {
    if (odds(token) < how.min_p || (sum > 0 && sum >= how.top_p * total)) break;
    kept[token] = odds(token);
    sum += kept[token];
  }
  for (double& chance : kept) chance /= sum;
  return kept;
}

struct Row {
  Numbers logits;
  Sampling how;
};

struct History {
  BufferOf<uint32_t> banned;
  BufferOf<uint32_t> counts;
};

class Sample : public test::LibraryTest {
 protected:
  static Tokens draw(const Launch& launch, const std::vector<Row>& rows, const History& history = {}) {
    Numbers logits;
    std::vector<Sampling> settings;
    for (const Row& row : rows) {
      logits.append_range(row.logits);
      settings.push_back(row.how);
    }
    const auto tokens = output<uint32_t>(rows.size());
    sample(launch, {.logits = Tensor(device(), launch.dtype, logits, 1),
                    .rows = static_cast<uint32_t>(rows.size()),
                    .vocabulary = static_cast<uint32_t>(rows[0].logits.size()),
                    .settings = upload_sampling(device(), settings),
                    .banned = history.banned,
                    .counts = history.counts,
                    .tokens = tokens});
    launch.recorder.finish().run();
    return tokens.read();
  }

  static bool is_for_long_rows() { return tuned("workgroup_size", 0) == 1024; }

  Launch in_f32() { return {.recorder = recorder_.emplace(device()), .registry = registry(), .dtype = "f32"}; }

  static void expect_top_k(const Launch& launch, const std::vector<Numbers>& rows, uint32_t k) {
    SCOPED_TRACE(testing::Message() << "the top " << k << " of " << rows[0].size());
    const auto count = static_cast<uint32_t>(rows[0].size());
    Numbers all;
    for (const Numbers& row : rows) all.append_range(row);
    const Tensor logits(device(), launch.dtype, all, 3);
    const auto values = output<float>(rows.size() * k);
    const auto tokens = output<uint32_t>(rows.size() * k);
    top_k(launch, {.logits = logits,
                   .rows = static_cast<uint32_t>(rows.size()),
                   .vocabulary = count,
                   .k = k,
                   .values = values,
                   .tokens = tokens});
    launch.recorder.finish().run();

    Tokens expected_tokens;
    std::vector<float> expected_values;
    for (size_t row = 0; row < rows.size(); ++row) {
      const auto own = std::span(logits.numbers()).subspan(row * count, count);
      Tokens best = ranked(own);
      best.resize(k, kNoToken);
      expected_tokens.append_range(best);
      for (const uint32_t token : best)
        expected_values.push_back(static_cast<float>(token == kNoToken ? -kInfinity : own[token]));
    }
    EXPECT_EQ(tokens.read(), expected_tokens);
    EXPECT_EQ(values.read(), expected_values);
  }

 private:
  std::optional<Recorder> recorder_;
};
SPATE_ON_EVERY_BACKEND(Sample);

/// Rows on which an inexact top-k goes wrong.
std::vector<Numbers> hard_rows(uint32_t count) {
  const Numbers noise = random_logits(count, 1, 8);
  std::vector rows(6, noise);
  for (uint32_t token = 0; token < count; ++token) {
    if (token >= count / 2 && token < (count / 2) + 60) rows[1][token] += 20;  // The best are neighbours.
    rows[2][token] = token;
    rows[3][token] = std::round(noise[token] / 4);  // Five values, with both zeros among them.
    rows[4][token] = -3;
    if (token % 50 != 7) rows[5][token] = token % 2 == 0 ? kNan : -kInfinity;
  }
  rows[0][count / 3] = kInfinity;
  rows[0][count / 5] = -kNan;
  return rows;
}

TEST_P(Sample, TopKIsExactForAnyK) {
  for_each_kernel("top_k_gather", [&](const Launch& launch) {
    if (is_for_long_rows()) {
      for (const uint32_t k : {40, 300}) expect_top_k(launch, hard_rows(kLongRow), k);
      return;
    }
    for (const uint32_t k : {1, 40, 128, 129, 300}) expect_top_k(launch, hard_rows(1201), k);
    expect_top_k(launch, hard_rows(301), 301);
    expect_top_k(launch, hard_rows(1), 1);
  });
}

TEST_P(Sample, TopKReadsEveryDtype) {
  for_each_kernel("top_k_scores", [&](const Launch& launch) { expect_top_k(launch, hard_rows(700), 40); });
}

TEST_P(Sample, SearchesAllOfALargeVocabulary) {
  constexpr uint32_t kCount = 140'001;
  Numbers logits = random_logits(kCount, 2, 8);
  for (uint32_t token = kCount - 30; token < kCount; ++token) logits[token] += 12;
  expect_top_k(in_f32(), {logits}, 40);
  logits.back() = 30;
  EXPECT_THAT(draw(in_f32(), {{logits, {}}, {logits, {.temperature = 1, .top_p = 0.9F}}}),
              ElementsAre(kCount - 1, kCount - 1));
}

TEST_P(Sample, GreedyTakesTheFirstLargestAndNeverANan) {
  for_each_kernel("sample_scores", [&](const Launch& launch) {
    for (const uint32_t count : {1, 37, 5001}) {
      std::vector<Row> rows(5, {random_logits(count, 1, 8), {}});
      rows[0].logits[count / 4] = kNan;
      rows[0].logits[count - 1] = rows[0].logits[count / 2] = 50;
      rows[1].logits[count - 1] = kInfinity;
      for (uint32_t token = 0; token < count; ++token) rows[2].logits[token] = token % 2 == 0 ? kNan : -kInfinity;
      rows[3] = {rows[2].logits, {.temperature = 1, .soft_cap = 5}};
      rows[4] = {rows[2].logits, {.temperature = 1, .top_k = 3}};
      EXPECT_THAT(draw(launch, rows), ElementsAre(count / 2, count - 1, kNoToken, kNoToken, kNoToken));
    }
  });
}

TEST_P(Sample, CapsPenalizesAndBansAndCountsItsOwnDraws) {
  constexpr uint32_t kCount = 45;
  const std::vector<Row> rows{
      {random_logits(kCount, 1, 4), {.repetition_penalty = 1.7F}},
      {random_logits(kCount, 2, 9), {.soft_cap = 3, .presence_penalty = 0.4F, .frequency_penalty = 0.15F}},
      {Numbers(kCount, -2), {.repetition_penalty = 1.2F}}};
  const auto is_banned = [](size_t row, uint32_t token) { return (token + row) % 3 == 0; };
  Tokens banned(rows.size() * 2);
  Tokens counts(rows.size() * kCount);
  for (uint32_t i = 0; i < counts.size(); ++i) {
    if (is_banned(i / kCount, i % kCount)) banned[(i / kCount * 2) + (i % kCount / 32)] |= 1U << (i % kCount % 32);
    counts[i] = i % 7 == 0 ? 2 : 0;
  }
  const auto counted = output_from(counts);
  const History history{.banned = upload(banned), .counts = counted};

  for (int step = 0; step < 12; ++step) {
    Tokens expected;
    for (size_t row = 0; row < rows.size(); ++row) {
      auto [scores, how] = rows[row];
      for (uint32_t token = 0; token < kCount; ++token) {
        double& score = scores[token];
        if (how.soft_cap > 0) score = how.soft_cap * std::tanh(score / how.soft_cap);
        if (const uint32_t seen = counts[(row * kCount) + token]; seen > 0) {
          score = score > 0 ? score / how.repetition_penalty : score * how.repetition_penalty;
          score -= how.presence_penalty + (static_cast<double>(seen) * how.frequency_penalty);
        }
        if (is_banned(row, token)) score = -kInfinity;
      }
      expected.push_back(ranked(scores)[0]);
      ++counts[(row * kCount) + expected.back()];
    }
    EXPECT_EQ(draw(in_f32(), rows, history), expected) << "step " << step;
  }
  EXPECT_EQ(counted.read(), counts);
}

// A token's noise doesn't depend on the filters, so they must act just as removing the other tokens does.
TEST_P(Sample, FiltersKeepWhatTheReferenceKeeps) {
  const std::vector<Sampling> filters{{.top_k = 40},
                                      {.top_k = 500},
                                      {.top_k = 5000},
                                      {.top_p = 0},
                                      {.top_p = 0.2F},
                                      {.top_p = 0.9F},
                                      {.min_p = 0.5F},
                                      {.min_p = 0.01F},
                                      {.top_k = 60, .top_p = 0.5F},
                                      {.top_k = 400, .top_p = 0.8F, .min_p = 0.1F}};
  for_each_kernel("sample_winner", [&](const Launch& launch) {
    std::vector<Row> filtered;
    std::vector<Row> pruned;
    for (Sampling how : filters) {
      for (const float temperature : is_for_long_rows() ? std::vector{1.0F} : std::vector{0.3F, 4.0F}) {
        how.temperature = temperature;
        how.seed = filtered.size();
        Numbers logits = random_logits(is_for_long_rows() ? kLongRow : 1000, how.seed, 8);
        filtered.push_back({logits, how});
        const Numbers kept = chances(logits, how);
        for (size_t token = 0; token < logits.size(); ++token)
          logits[token] = kept[token] > 0 ? logits[token] : -kInfinity;
        pruned.push_back({logits, {.temperature = temperature, .seed = how.seed}});
      }
    }
    EXPECT_EQ(draw(launch, filtered), draw(launch, pruned));
  });
}

// Among logits that are all but equal, the token with the most noise wins if it is kept. That shows where a cut lies.
TEST_P(Sample, FiltersCutAtTheRightToken) {
  constexpr uint32_t kCount = 1000;
  const Sampling open{.temperature = 1, .seed = 5};
  const uint32_t lucky = draw(in_f32(), {{Numbers(kCount), open}})[0];
  ASSERT_GT(lucky, 0U);

  std::vector<Row> keeping;
  std::vector<Row> dropping;
  const auto add_cuts = [&](const Numbers& logits, uint32_t place) {
    const Numbers chance = chances(logits, open);
    const Tokens order = ranked(logits);
    ASSERT_EQ(order[place], lucky);
    double ahead = 0;
    for (uint32_t i = 0; i < place; ++i) ahead += chance[order[i]];
    for (const bool keeps : {true, false}) {
      std::vector<Row>& rows = keeps ? keeping : dropping;
      rows.insert(rows.end(), 2, {logits, open});
      rows.end()[-1].how.top_k = keeps ? place + 1 : place;
      rows.end()[-2].how.top_p = static_cast<float>(ahead + (chance[lucky] * (keeps ? 0.1 : -0.1)));
    }
  };
  add_cuts(Numbers(kCount), lucky);
  for (const uint32_t place : {1, 39, 700}) {
    Numbers logits(kCount);
    for (uint32_t i = 0; i < kCount; ++i) logits[(lucky + ((i + kCount - place) * 37)) % kCount] = -1e-5 * i;
    add_cuts(logits, place);
  }
  EXPECT_THAT(draw(in_f32(), keeping), testing::Each(lucky));
  EXPECT_THAT(draw(in_f32(), dropping), testing::Each(testing::AllOf(testing::Ne(lucky), testing::Lt(kCount))));
}

TEST_P(Sample, DrawsFollowTheDistribution) {
  if (backend() == Backend::Cpu) GTEST_SKIP() << "thousands of workgroups are too much work for the interpreter";
  constexpr uint32_t kDraws = 1500;
  const Numbers logits{0.3, -kInfinity, 1.1, -0.4, 0.8, -1.2, 0.3, kNan, -0.1};
  for (const Sampling how : {Sampling{.temperature = 0.7F}, {.temperature = 1.5F, .top_k = 5, .top_p = 0.7F}}) {
    std::vector<Row> rows(kDraws, {logits, how});
    for (uint32_t row = 0; row < kDraws; ++row) rows[row].how.step = row;
    const Tokens tokens = draw(in_f32(), rows);
    const Numbers chance = chances(logits, how);
    for (uint32_t token = 0; token < logits.size(); ++token) {
      const double expected = kDraws * chance[token];
      const double deviation = std::sqrt(expected * (1 - chance[token]));
      EXPECT_NEAR(static_cast<double>(std::ranges::count(tokens, token)), expected, 4 * deviation) << token;
    }
  }
}

TEST_P(Sample, ADrawDependsOnItsSeedAndItsStepAlone) {
  const Numbers flat(500);
  const Sampling first{.temperature = 1, .seed = 1};
  const Tokens drawn =
      draw(in_f32(),
           {{flat, {.temperature = 1, .seed = 2}}, {flat, first}, {flat, {.temperature = 1, .seed = 1, .step = 1}}});
  EXPECT_NE(drawn[1], drawn[0]);
  EXPECT_NE(drawn[1], drawn[2]);

  const Launch launch = in_f32();
  const auto step = launch.recorder.dynamic<uint32_t>();
  const auto token = output<uint32_t>(1);
  sample(launch, {.logits = Tensor(device(), "f32", flat),
                  .vocabulary = 500,
                  .settings = upload_sampling(device(), {first}),
                  .step = step,
                  .tokens = token});
  Recording recording = launch.recorder.finish();
  for (const uint32_t value : {0, 1, 0}) {
    recording.set(step, value);
    recording.run();
    EXPECT_EQ(token.read()[0], drawn[1 + value]);
  }
}

TEST_P(Sample, LogProbabilitiesAreThoseOfTheSoftmax) {
  for_each_kernel("log_probabilities", [&](const Launch& launch) {
    for (const uint32_t count : {5U, 1000U}) {
      Numbers all = random_logits(2 * count, count, 30);
      all[1] = kNan;
      all[count + 2] = -kInfinity;
      const Tensor logits(device(), launch.dtype, all, 3);
      const Tokens tokens{0, 1, count - 1, 2, kNoToken, 4};
      const auto values = output<float>(6);
      log_probabilities(launch, {logits, 2, count, 3, upload(tokens), values});
      launch.recorder.finish().run();
      for (size_t i = 0; const float value : values.read()) {
        const auto row = std::span(logits.numbers()).subspan(i / 3 * count, count);
        const uint32_t token = tokens[i++];
        double total = 0;
        for (const uint32_t other : ranked(row)) total += std::exp(row[other]);
        const bool possible = token < count && row[token] > -kInfinity;
        EXPECT_NEAR(value, possible ? row[token] - std::log(total) : std::numeric_limits<float>::lowest(), 3e-5) << i;
      }
    }
  });
}

TEST_P(Sample, RefusesWhatItCannotDo) {
  const auto refuses = [](const char* message) { return testing::ThrowsMessage<Error>(HasSubstr(message)); };
  EXPECT_THAT([] { Sampling{.temperature = -1}.check(); }, refuses("temperature is -1"));
  EXPECT_THAT([] { Sampling{.top_p = NAN}.check(); }, refuses("top_p is nan; it must be from 0 to 1"));
  EXPECT_THAT([] { Sampling{.repetition_penalty = 0}.check(); }, refuses("repetition_penalty is 0"));
  const Tensor logits = random("f32", 20, 1);
  const auto one = upload_sampling(device(), {{}});
  EXPECT_THAT([&] { sample(in_f32(), {.logits = logits, .rows = 2, .vocabulary = 10, .settings = one}); },
              refuses("settings has 1 elements, but 2 rows need 2"));
  EXPECT_THAT([&] { top_k(in_f32(), {.logits = logits, .vocabulary = 20, .k = 21}); }, refuses("k is 21"));
}

}  // namespace
}  // namespace spate::kernels
