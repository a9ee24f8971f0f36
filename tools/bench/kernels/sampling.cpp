#include "spate/kernels/sampling/sampling.hpp"

#include <cmath>
#include <random>

#include "frame/benchmark.hpp"
#include "spate/compiler/base/fail.hpp"

namespace spate::bench {
namespace {

/// Throws an Error unless the filters keep the token.
void check_kept(const Tensor& logits, uint64_t start, uint32_t count, uint32_t token, const kernels::Sampling& how) {
  if (token >= count) fail("token {} is outside the vocabulary", token);
  uint32_t ahead = 0;
  double mass_ahead = 0;
  double mass = 0;
  for (uint32_t other = 0; other < count; ++other) {
    const double odds = std::exp(logits[start + other] - logits[start + token]);
    mass += odds;
    if (odds > 1 || (odds == 1 && other < token)) {
      ++ahead;
      mass_ahead += odds;
    }
  }
  const uint32_t k = how.temperature == 0 ? 1 : how.top_k;
  if ((k != 0 && ahead >= k) || mass_ahead > how.top_p * mass)
    fail("token {} has {} above it, with a probability of {}", token, ahead, mass_ahead / mass);
}

/// The logits are normal. With the default `spread` a few dozen tokens hold most of the probability, as in a model.
void prepare_sample(Case& c) {
  const uint32_t count = c.size("vocabulary");
  const uint32_t rows = c.size("rows", 1);
  const kernels::Sampling how{.temperature = static_cast<float>(c.size("temperature", 1)),
                              .top_k = c.size("top_k", 0),
                              .top_p = static_cast<float>(c.size("top_percent", 100)) / 100};
  std::mt19937 generator(count);
  std::normal_distribution<double> normal(0, c.size("spread", 6));
  std::vector<double> numbers(size_t{rows} * count);
  for (double& number : numbers) number = normal(generator);

  const Tensor logits = c.values(c.scalar(), numbers);
  const auto tokens = c.output(Scalar::U32, rows).as<uint32_t>();
  const auto settings = kernels::upload_sampling(c.device(), std::vector(rows, how));
  c.record = [=](const Launch& launch) {
    kernels::sample(launch,
                    {.logits = logits, .rows = rows, .vocabulary = count, .settings = settings, .tokens = tokens});
  };
  c.check = [=, &device = c.device()] {
    const std::vector<uint32_t> drawn = device.download(tokens);
    for (uint64_t row = 0; row < rows; ++row) check_kept(logits, row * count, count, drawn[row], how);
  };
}

const Registration kSample({.name = "sample",
                            .dtypes = {"f32"},
                            .shapes = {"vocabulary=128256 top_k=40", "vocabulary=50257 top_k=40",
                                       "vocabulary=128256 top_k=40 rows=16", "vocabulary=128256 top_k=1000"},
                            .prepare = prepare_sample});
const Registration kDraw({.name = "draw",
                          .dtypes = {"f32"},
                          .shapes = {"vocabulary=128256 temperature=0", "vocabulary=128256",
                                     "vocabulary=128256 top_percent=90", "vocabulary=128256 top_percent=90 spread=1"},
                          .prepare = prepare_sample});

}  // namespace
}  // namespace spate::bench
