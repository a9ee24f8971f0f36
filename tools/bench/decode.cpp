// Checks a model of random_llama.py against its reference, then times greedy decoding from an empty context. The time
// is the host's, with each token read back before the next one starts.

#include <algorithm>
#include <chrono>

#include "spate/compiler/base/fail.hpp"
#include "spate/hub/models/decoder.hpp"
#include "spate/kernels/package.hpp"
#include "spate/tools/bench/reference/logits.hpp"

namespace {

using namespace spate;

constexpr uint32_t kTokens = 128;
constexpr size_t kRuns = 7;

double tokens_per_second(hub::Decoder& decoder) {
  decoder.reset();
  hub::Token token = 1;
  const auto start = std::chrono::steady_clock::now();
  for (uint32_t i = 0; i < kTokens; ++i) token = decoder.step(token);
  return kTokens / std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

void measure(const std::filesystem::path& folder, Backend backend, std::span<char*> packages) {
  Registry registry({.allow_experimental = true});
  registry.add(kernels::package());
  for (const char* package : packages) registry.add_file(package);
  Device& device = Device::shared(backend);
  const auto model = hub::LanguageModel::load(folder, device);
  const double error = bench::logit_error(*model, registry, folder);
  if (error >= bench::kLogitTolerance) fail("the logits are wrong: their relative error is {:.1e}", error);

  hub::Decoder decoder(*model, registry, kTokens);
  tokens_per_second(decoder);
  std::array<double, kRuns> rates{};
  for (double& rate : rates) rate = tokens_per_second(decoder);
  std::ranges::sort(rates);

  const RecordingStats stats = decoder.step_recording().stats();
  fmt::print("{} on {} ({}): {:.1f} tokens/s (median of {} runs of {} tokens, from {:.1f} to {:.1f})\n",
             folder.filename().string(), name_of(backend), device.info().name, rates[kRuns / 2], kRuns, kTokens,
             rates.front(), rates.back());
  fmt::print("  logit error {:.1e}; a token is {} dispatches and {} barriers", error, stats.dispatches, stats.barriers);
  if (const auto seconds = decoder.step_recording().seconds())
    fmt::print("; the last took {:.0f} µs on the device", *seconds * 1e6);
  fmt::print("\n");
}

}  // namespace

int main(int argc, char** argv) {
  const std::span arguments(argv, argc);
  const auto backend = arguments.size() >= 3 ? backend_named(arguments[2]) : std::nullopt;
  if (!backend) {
    fmt::print(stderr, "usage: spate-bench-decode MODEL_FOLDER cuda|vulkan|webgpu [FILE.spate...]\n");
    return 2;
  }
  try {
    measure(arguments[1], *backend, arguments.subspan(3));
    return 0;
  } catch (const std::exception& error) {
    fmt::print(stderr, "spate-bench-decode: error: {}\n", error.what());
    return 1;
  }
}
