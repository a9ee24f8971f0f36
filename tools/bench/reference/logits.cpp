#include "spate/tools/bench/reference/logits.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "spate/compiler/base/fail.hpp"
#include "spate/hub/formats/safetensors.hpp"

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

std::unique_ptr<hub::LanguageModel> load_random_model(const std::filesystem::path& folder, Device& device) {
  const std::filesystem::path file = folder / "model.gguf";
  return hub::LanguageModel::load(hub::Checkpoint(std::filesystem::exists(file) ? file : folder), device);
}

LogitError logit_error(const hub::LanguageModel& model, const Registry& registry, const std::filesystem::path& folder,
                       const hub::DecoderOptions& options) {
  const auto reference = hub::Safetensors::open_folder(folder / "reference");
  const auto tokens = numbers<hub::Token>(reference.at("tokens"));
  const auto expected = numbers<float>(reference.at("logits"));
  const size_t vocabulary = model.shape().vocabulary;
  const size_t checked = expected.size() / vocabulary;
  if (expected.size() % vocabulary != 0 || checked < options.streams || checked > tokens.size()) {
    fail("the reference is another model's");
  }

  hub::Decoder decoder(model, registry, options);
  const auto first = static_cast<uint32_t>(tokens.size() - checked);
  const uint32_t pages = hub::pages_for(static_cast<uint32_t>(tokens.size()));
  decoder.resize_cache(pages * options.streams);
  std::vector<hub::Stream> streams(options.streams);
  for (uint32_t i = 0; i < streams.size(); ++i) {
    // The streams' pages interleave, and run backwards.
    streams[i] = {.place = {.slot = options.streams - 1 - i}, .position = first + i};
    for (uint32_t page = pages; page-- > 0;) streams[i].place.pages.push_back((page * options.streams) + i);
    decoder.prefill(streams[i].place, 0, std::span(tokens).first(streams[i].position));
  }

  LogitError worst{.tolerance = decoder.precision() == Scalar::F32 ? 1e-4 : 1e-2};
  while (!streams.empty()) {
    for (hub::Stream& stream : streams) stream.token = tokens[stream.position];
    decoder.begin(streams);
    decoder.queue_step();
    const std::vector<hub::Token> drawn = decoder.take_step();
    const std::vector<float> all = decoder.logits();
    for (size_t i = 0; i < streams.size(); ++i) {
      const auto logits = std::span(all).subspan(i * vocabulary, vocabulary);
      const uint32_t at = streams[i].position++;
      const auto largest = std::ranges::max_element(logits) - logits.begin();
      if (drawn[i] != largest) fail("token {} was drawn at {}, but {} has the largest logit", drawn[i], at, largest);
      worst.error =
          std::max(worst.error, relative_error(logits, std::span(expected).subspan((at - first) * vocabulary)));
    }
    if (streams.back().position == tokens.size()) streams.pop_back();
  }
  return worst;
}

}  // namespace spate::bench
