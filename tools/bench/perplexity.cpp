// A GGUF model's perplexity on a text, as llama-perplexity measures it for a model that adds no first token: the text
// is cut into windows, and the second half of each is scored.

#include <algorithm>
#include <charconv>
#include <cmath>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/base/file.hpp"
#include "spate/hub/engine/decoder.hpp"
#include "spate/hub/text/tokenizer.hpp"
#include "spate/kernels/package.hpp"

namespace {

using namespace spate;

double surprise(std::span<const float> logits, hub::Token token) {
  const double largest = std::ranges::max(logits);
  double total = 0;
  for (const float logit : logits) total += std::exp(logit - largest);
  return largest + std::log(total) - logits[token];
}

void measure(const char* file, const char* text, uint32_t window, Backend backend) {
  Registry registry;
  registry.add(kernels::package());
  const hub::Checkpoint checkpoint(file);
  if (checkpoint.gguf() == nullptr) fail("{} is not a GGUF file", file);
  const std::vector<hub::Token> all = hub::Tokenizer::load(*checkpoint.gguf()).encode(read_file(text));
  if (all.size() < window) fail("{} has {} tokens, and a window takes {}", text, all.size(), window);
  const auto model = hub::LanguageModel::load(checkpoint, Device::shared(backend));
  hub::Decoder decoder(*model, registry);
  hub::Place place;
  while (place.pages.size() < hub::pages_for(window)) place.pages.push_back(static_cast<uint32_t>(place.pages.size()));
  decoder.resize_cache(hub::pages_for(window));

  double sum = 0;
  size_t count = 0;
  for (size_t start = 0; start + window <= all.size(); start += window) {
    const auto tokens = std::span(all).subspan(start, window);
    decoder.prefill(place, 0, tokens.first(window / 2));
    for (uint32_t at = window / 2; at + 1 < window; ++at, ++count) {
      decoder.begin(std::array{hub::Stream{place, at, tokens[at]}});
      decoder.queue_step();
      decoder.take_step();
      sum += surprise(decoder.logits(), tokens[at + 1]);
    }
  }
  fmt::print("perplexity {:.4f} over {} tokens, with precision {}\n", std::exp(sum / static_cast<double>(count)), count,
             name_of(decoder.precision()));
}

}  // namespace

int main(int argc, char** argv) {
  const std::span arguments(argv, argc);
  const auto backend = arguments.size() == 5 ? backend_named(arguments[4]) : std::nullopt;
  const std::string_view size = backend ? arguments[3] : "";
  uint32_t window = 0;
  if (!backend || std::from_chars(size.begin(), size.end(), window).ptr != size.end() || window < 4) {
    fmt::print(stderr, "usage: spate-bench-perplexity MODEL.gguf TEXT_FILE WINDOW cuda|vulkan|webgpu\n");
    return 2;
  }
  try {
    measure(arguments[1], arguments[2], window, *backend);
    return 0;
  } catch (const std::exception& error) {
    fmt::print(stderr, "spate-bench-perplexity: error: {}\n", error.what());
    return 1;
  }
}
