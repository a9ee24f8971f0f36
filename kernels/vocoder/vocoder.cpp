#include "spate/kernels/vocoder/vocoder.hpp"

#include <cmath>

#include "spate/compiler/base/fail.hpp"
#include "spate/kernels/common/operand.hpp"
#include "vocoder_kernels.hpp"

namespace spate::kernels {
namespace {

/// For the buffers whose type isn't the launch's.
template <typename T>
BufferOf<T> leading(std::string_view operation, std::string_view name, const BufferOf<T>& buffer, uint64_t count) {
  if (count == 0 || count > INT32_MAX) fail("{}: {} is to have {} elements", operation, name, count);
  if (buffer.size() < count) fail("{}: {} has {} elements, but needs {}", operation, name, buffer.size(), count);
  return buffer.slice(0, count);
}

/// For the operations that have only one dtype.
Launch in_any_dtype(Launch launch) {
  launch.dtype.clear();
  return launch;
}

uint32_t steps_before(Resampling resampling, uint32_t steps) {
  if (resampling == Resampling::Doubled) return static_cast<uint32_t>(ceil_div(steps, 2));
  if (resampling == Resampling::None) return steps;
  if (steps < 3) fail("sum_signals: a reflection gives at least 3 steps, not {}", steps);
  return steps - 1;
}

}  // namespace

void gather_matrix(const Launch& launch, const GatherArguments& arguments) {
  const OperandChecker check("gather_matrix", launch);
  const GatheredAxis& rows = arguments.rows;
  const GatheredAxis& columns = arguments.columns;
  check.sizes({{"rows", rows.size}, {"columns", columns.size}});
  const auto reach = [](const GatheredAxis& axis) { return axis.indices ? 0 : uint64_t{axis.size - 1} * axis.stride; };
  const auto indices = [&](std::string_view name, const GatheredAxis& axis) {
    return axis.indices ? leading(check.operation(), name, axis.indices, axis.size) : axis.indices;
  };
  leading(check.operation(), "x", arguments.x, reach(rows) + reach(columns) + 1);
  audio::gather_matrix(launch, {.x = arguments.x,
                                .row_indices = indices("the rows' indices", rows),
                                .column_indices = indices("the columns' indices", columns),
                                .y = check.output("y", arguments.y, {1, rows.size, columns.size}).buffer,
                                .rows = rows.size,
                                .columns = columns.size,
                                .x_row_stride = rows.stride,
                                .x_column_stride = columns.stride,
                                .has_row_indices = rows.indices ? 1U : 0U,
                                .has_column_indices = columns.indices ? 1U : 0U});
}

void sum_signals(const Launch& launch, const SumArguments& arguments) {
  const OperandChecker check("sum_signals", launch);
  check.sizes({{"channels", arguments.channels}, {"steps", arguments.steps}});
  const Extent extent{.rows = arguments.channels, .columns = arguments.steps};
  const uint32_t x_steps = steps_before(arguments.resampling, arguments.steps);
  const Buffer& second = arguments.second_addend;
  audio::sum_signals(launch, {.activation = uniform_of(arguments.activation),
                              .slope = arguments.slope,
                              .x = check.input("x", arguments.x, {1, extent.rows, x_steps}).buffer,
                              .addend = check.input("addend", arguments.addend, extent).buffer,
                              .second_addend = second ? check.input("second_addend", second, extent).buffer : second,
                              .y = check.output("y", arguments.y, extent).buffer,
                              .channels = arguments.channels,
                              .steps = arguments.steps,
                              .x_steps = x_steps,
                              .resampling = static_cast<uint32_t>(arguments.resampling),
                              .has_second_addend = second ? 1U : 0U,
                              .scale = arguments.scale});
}

void token_durations(const Launch& launch, const DurationArguments& arguments) {
  constexpr std::string_view kName = "token_durations";
  if (!std::isnormal(arguments.speed) || arguments.speed < 0)
    fail("{}: the speed is {}; it must be finite and above 0", kName, arguments.speed);
  audio::token_durations(
      in_any_dtype(launch),
      {.logits = leading(kName, "logits", arguments.logits, uint64_t{arguments.tokens} * arguments.bins),
       .durations = leading(kName, "durations", arguments.durations, arguments.tokens),
       .tokens = arguments.tokens,
       .bins = arguments.bins,
       .speed = arguments.speed});
}

void frame_tokens(const Launch& launch, const FrameTokensArguments& arguments) {
  constexpr std::string_view kName = "frame_tokens";
  audio::frame_tokens(in_any_dtype(launch),
                      {.durations = leading(kName, "durations", arguments.durations, arguments.tokens),
                       .owners = leading(kName, "owners", arguments.owners, arguments.frames),
                       .tokens = arguments.tokens,
                       .first_frame = arguments.first_frame,
                       .frames = arguments.frames});
}

void harmonic_source(const Launch& launch, const HarmonicSourceArguments& arguments) {
  constexpr std::string_view kName = "harmonic_source";
  const uint32_t steps = arguments.steps;
  const auto harmonics = static_cast<uint32_t>(arguments.weights.size());
  const BufferOf<float> pitch = leading(kName, "pitch", arguments.pitch, steps);
  const BufferOf<float> weights = leading(kName, "weights", arguments.weights, harmonics);
  const BufferOf<float> bias = leading(kName, "bias", arguments.bias, 1);
  const BufferOf<float> signal = leading(kName, "signal", arguments.signal, uint64_t{steps} * arguments.step_samples);
  const auto phases = launch.recorder.device().allocate<float>(uint64_t{harmonics} * steps);
  audio::harmonic_phases(in_any_dtype(launch), {.pitch = pitch,
                                                .steps = steps,
                                                .harmonics = harmonics,
                                                .step_samples = arguments.step_samples,
                                                .phases = phases,
                                                .rate = arguments.rate});
  audio::harmonic_source(in_any_dtype(launch), {.pitch = pitch,
                                                .steps = steps,
                                                .harmonics = harmonics,
                                                .step_samples = arguments.step_samples,
                                                .phases = phases,
                                                .weights = weights,
                                                .bias = bias,
                                                .signal = signal,
                                                .amplitude = arguments.amplitude,
                                                .voiced_above = arguments.voiced_above});
}

void polar_spectrum(const Launch& launch, const PolarArguments& arguments) {
  const OperandChecker check("polar_spectrum", launch);
  const uint64_t numbers = uint64_t{2} * arguments.bins * arguments.frames;
  audio::polar_spectrum(launch,
                        {.spectrum = leading(check.operation(), "spectrum", arguments.spectrum, numbers),
                         .polar = check.output("polar", arguments.polar, {2, arguments.bins, arguments.frames}).buffer,
                         .bins = arguments.bins,
                         .frames = arguments.frames,
                         .noise_floor = arguments.noise_floor});
}

void synthesize_frames(const Launch& launch, const SynthesisArguments& arguments) {
  const OperandChecker check("synthesize_frames", launch);
  const std::string_view name = check.operation();
  check.sizes({{"frames", arguments.frames}, {"size", arguments.size}, {"hop", arguments.hop}});
  const uint32_t bins = (arguments.size / 2) + 1;
  audio::synthesize_frames(
      launch, {.x = check.input("x", arguments.x, {2, bins, arguments.frames}).buffer,
               .basis = leading(name, "basis", arguments.basis, uint64_t{2} * bins * arguments.size),
               .envelope = leading(name, "envelope", arguments.envelope, arguments.size),
               .signal = leading(name, "signal", arguments.signal, uint64_t{arguments.frames - 1} * arguments.hop),
               .frames = arguments.frames,
               .size = arguments.size,
               .hop = arguments.hop});
}

}  // namespace spate::kernels
