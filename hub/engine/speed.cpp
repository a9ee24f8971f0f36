#include "spate/hub/engine/speed.hpp"

#include <algorithm>
#include <chrono>
#include <numeric>
#include <random>

#include <fmt/format.h>

#include "spate/compiler/base/fail.hpp"
#include "spate/runtime/measure/report.hpp"

namespace spate::hub {
namespace {

double seconds_of(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

double median_of(uint32_t runs, const std::function<double()>& run) {
  run();
  std::vector<double> results(runs);
  std::ranges::generate(results, run);
  std::ranges::sort(results);
  return results[runs / 2];
}

/// The bytes that a copy moves in a second, counting both directions. A kernel does it: some drivers' own copies are
/// slow.
double copy_rate(Device& device, const Registry& registry) {
  constexpr uint32_t kCopies = 8;
  constexpr uint32_t kColumns = 4096;
  const uint32_t rows = device.info().kind == DeviceKind::Gpu ? 16384 : 2048;
  const std::array buffers{device.allocate<uint32_t>(uint64_t{rows} * kColumns),
                           device.allocate<uint32_t>(uint64_t{rows} * kColumns)};
  Recorder recorder(device);
  recorder.zero(buffers[0]);
  recorder.finish().run();
  for (uint32_t i = 0; i < kCopies; ++i) {
    const kernels::Weights from{buffers.at(i % 2), kernels::WeightType::F16, rows, 2 * kColumns};
    kernels::expand({.recorder = recorder, .registry = registry}, from, Scalar::F16, buffers.at(1 - (i % 2)));
  }
  Recording copies = recorder.finish();
  const double seconds = median_of(5, [&] { return seconds_of([&] { copies.run(); }); });
  return static_cast<double>(buffers[0].bytes() * 2 * kCopies) / seconds;
}

class Stopwatch {
 public:
  Stopwatch(const LanguageModel& model, const Registry& registry, const SpeedOptions& options)
      : shape_(model.shape()),
        options_(options),
        decoder_(model, registry, {.streams = std::max(options.streams, 1U), .precision = options.precision}) {
    const uint32_t longest = std::max({options.prompt, options.depth, options.tokens}) + options.tokens;
    if (longest > shape_.longest_context) {
      fail("the measurements need {} tokens, and the model's context holds {}", longest, shape_.longest_context);
    }
    decoder_.resize_cache(std::max(pages_for(longest), options.streams * pages_for(2 * options.tokens)));
  }

  Decoder& decoder() { return decoder_; }

  /// Up to the first drawn token.
  double prefill(uint32_t length) {
    return median_of(options_.runs, [&] { return seconds_of([&] { run(prefilled(1, length - 1, 1), 1); }); });
  }

  /// A recurrent state can't go back, but the time doesn't depend on what it holds.
  double decode(uint32_t count, uint32_t depth) {
    const std::vector<Stream> streams = prefilled(count, depth, options_.tokens);
    run(streams, 1);
    return median_of(options_.runs, [&] { return seconds_of([&] { run(streams, options_.tokens); }); });
  }

 private:
  std::vector<Stream> prefilled(uint32_t count, uint32_t depth, uint32_t steps) {
    std::vector<Stream> streams(count);
    for (uint32_t i = 0; i < count; ++i) {
      std::vector<Token> prompt(depth + 1);
      std::ranges::generate(prompt, [&] { return static_cast<Token>(random_() % shape_.vocabulary); });
      std::vector<uint32_t> pages(pages_for(depth + steps));
      std::ranges::iota(pages, i * static_cast<uint32_t>(pages.size()));
      streams[i] = {.place = {i, std::move(pages)}, .position = depth, .token = prompt.back()};
      decoder_.prefill(streams[i].place, 0, std::span(prompt).first(depth));
    }
    return streams;
  }

  void run(const std::vector<Stream>& streams, uint32_t steps) {
    decoder_.begin(streams);
    decoder_.queue_step();
    for (uint32_t step = 1; step <= steps; ++step) {
      if (step < steps) decoder_.queue_step();
      if (std::ranges::max(decoder_.take_step()) >= shape_.vocabulary) fail("the logits aren't numbers");
    }
  }

  const ModelShape& shape_;
  const SpeedOptions& options_;
  Decoder decoder_;
  std::minstd_rand random_{std::random_device()()};
};

}  // namespace

void measure_speed(const LanguageModel& model, const Registry& registry, const SpeedOptions& options,
                   const std::function<void(std::string_view line)>& report) {
  Device& device = model.device();
  const double bandwidth = copy_rate(device, registry);
  device.trim();
  Stopwatch stopwatch(model, registry, options);
  const auto weights = static_cast<double>(model.shape().step_bytes);
  report(fmt::format("{} ({}), precision {}: a token reads {:.3f} GB of weights, and a copy moves {:.1f} GB/s\n",
                     device.info().name, name_of(device.info().backend), name_of(stopwatch.decoder().precision()),
                     weights / 1e9, bandwidth / 1e9));

  const auto decode = [&](const std::string& label, uint32_t streams, uint32_t depth) {
    const double steps = options.tokens / stopwatch.decode(streams, depth);
    report(fmt::format("{:36} {:10.1f} tokens/s {:4.0f}% of the bandwidth\n", label, streams * steps,
                       100 * steps * weights / bandwidth));
    if (options.profile) report(summarise_profile(stopwatch.decoder().step_recording().profile()));
  };
  if (options.tokens > 0) {
    decode(fmt::format("decode, {} tokens", options.tokens), 1, 0);
    if (options.depth > 0) decode(fmt::format("decode after a {}-token prompt", options.depth), 1, options.depth);
    if (options.streams > 0)
      decode(fmt::format("{} streams, in all", options.streams), options.streams, options.tokens);
  }
  if (options.prompt > 0) {
    report(fmt::format("{:36} {:10.1f} tokens/s\n", fmt::format("prefill, {} tokens", options.prompt),
                       options.prompt / stopwatch.prefill(options.prompt)));
    if (options.profile && options.prompt > 1)
      report(summarise_profile(stopwatch.decoder().prompt_recording().profile()));
  }
  report(fmt::format("{:36} {:10.1f} MB\n", "device memory", static_cast<double>(device.memory().used) / 1e6));
}

}  // namespace spate::hub
