#include "spate/tests/harness/data.hpp"

#include <cmath>
#include <limits>
#include <random>

namespace spate::test {

std::vector<uint32_t> random_words(size_t count, uint32_t seed) {
  std::mt19937 engine(seed);
  std::vector<uint32_t> words(count);
  for (uint32_t& word : words) word = static_cast<uint32_t>(engine());
  return words;
}

std::vector<float> random_floats(size_t count, uint32_t seed, float low, float high) {
  std::vector<float> values;
  values.reserve(count);
  for (const uint32_t word : random_words(count, seed)) {
    values.push_back(low + ((high - low) * static_cast<float>(word >> 8) * 0x1p-24F));
  }
  return values;
}

double relative_l2(std::span<const float> actual, std::span<const float> expected) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  if (actual.size() != expected.size()) return kInfinity;
  double error = 0;
  double norm = 0;
  for (size_t i = 0; i < actual.size(); ++i) {
    const double wanted = expected[i];
    error += (actual[i] - wanted) * (actual[i] - wanted);
    norm += wanted * wanted;
  }
  const double ratio = error == 0 ? 0 : std::sqrt(error / norm);
  return std::isnan(ratio) ? kInfinity : ratio;
}

}  // namespace spate::test
