#include "spate/tools/bench/reference/logits.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "spate/compiler/base/fail.hpp"
#include "spate/hub/models/decoder.hpp"

namespace spate::bench {
namespace {

template <typename T>
std::vector<T> numbers(const hub::Tensor& tensor) {
  std::vector<T> values(tensor.bytes.size() / sizeof(T));
  std::memcpy(values.data(), tensor.bytes.data(), tensor.bytes.size());
  return values;
}

double relative_error(std::span<const float> actual, std::span<const float> expected) {
  double difference = 0;
  double size = 0;
  for (size_t i = 0; i < actual.size(); ++i) {
    difference += std::pow(double{actual[i]} - expected[i], 2);
    size += std::pow(double{expected[i]}, 2);
  }
  return std::isnan(difference) ? INFINITY : std::sqrt(difference / size);
}

}  // namespace

double logit_error(const hub::LanguageModel& model, const Registry& registry, const std::filesystem::path& folder) {
  const auto reference = hub::Safetensors::open_folder(folder / "reference");
  const auto tokens = numbers<hub::Token>(reference.at("tokens"));
  const auto expected = numbers<float>(reference.at("logits"));
  if (tokens.empty() || expected.size() != tokens.size() * model.vocabulary()) fail("the reference is another model's");

  hub::Decoder decoder(model, registry, static_cast<uint32_t>(tokens.size()));
  for (const hub::Token token : std::span(tokens).first(tokens.size() / 4)) decoder.feed(token);
  double worst = 0;
  for (size_t at = decoder.length(); at < tokens.size(); ++at) {
    const hub::Token drawn = decoder.step(tokens[at]);
    const std::vector<float> logits = decoder.logits();
    const auto largest = std::ranges::max_element(logits) - logits.begin();
    if (drawn != largest) fail("token {} was drawn at position {}, but {} has the largest logit", drawn, at, largest);
    worst = std::max(worst, relative_error(logits, std::span(expected).subspan(at * logits.size())));
  }
  return worst;
}

}  // namespace spate::bench
