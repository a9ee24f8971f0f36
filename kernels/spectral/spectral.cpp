#include "spate/kernels/spectral/spectral.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "spate/compiler/base/fail.hpp"
#include "spate/kernels/common/operand.hpp"
#include "spate/runtime/registry/ways.hpp"
#include "spectral_kernels.hpp"

namespace spate::kernels {
namespace {

constexpr uint32_t kLargestFrame = 1U << 20;
/// Kernels count samples, and the points of all frames, in an i32.
constexpr uint64_t kMostPoints = uint64_t{1} << 30;

uint32_t padding_of(const Framing& framing) { return framing.centring == Centring::None ? 0 : framing.size / 2; }

void check_sizes(const Framing& framing) {
  if (framing.size == 0 || framing.size > kLargestFrame)
    fail("stft: the frame size is {}, and must be from 1 to {}", framing.size, kLargestFrame);
  if (framing.hop == 0) fail("stft: the hop is 0");
}

uint32_t window_size_of(const Framing& framing) {
  if (framing.window.size() == 0 || framing.window.size() > framing.size)
    fail("stft: the window has {} elements, and a frame {}", framing.window.size(), framing.size);
  return static_cast<uint32_t>(framing.window.size());
}

/// How an FFT's frames are shared among workgroups, and where those work.
struct Plan {
  uint32_t frames_each = 0;
  uint32_t workgroups = 0;
  BufferOf<float> scratch;
};

/// Has `record` launch the kernel's variant that works in workgroup memory if the frames fit there, or else the other.
void transform(const Launch& launch, const std::string& kernel_name, uint32_t size, uint32_t frames,
               const std::function<void(const Launch&, const Plan&)>& record) {
  constexpr uint32_t kPointsAtOnce = 1024;
  constexpr uint32_t kWorkgroupsPerMultiprocessor = 6;
  Device& device = launch.recorder.device();
  Plan plan{.frames_each = std::max(kPointsAtOnce / size, 1U)};
  plan.workgroups = std::min(static_cast<uint32_t>(ceil_div(frames, plan.frames_each)),
                             kWorkgroupsPerMultiprocessor * workgroups_to_fill(device.info()));

  const auto on_chip = [&](Launch how) {
    how.variant = "on_chip";
    record(how, plan);
  };
  const auto in_memory = [&](Launch how) {
    how.variant = "in_memory";
    plan.scratch = device.allocate<float>(uint64_t{2} * plan.workgroups * ((2 * plan.frames_each) + 1) * size);
    record(how, plan);
  };
  const Query query{.domain = "audio", .kernel_name = kernel_name, .variant = "on_chip", .dtype = launch.dtype};
  const std::array<Argument, 2> sizes{{{"size", size}, {"frames_each", plan.frames_each}}};
  const bool fits = launch.registry.find(query, device.info(), sizes).has_value();
  launch_one_of(launch, kernel_name, {{"size", size}, {"frames", frames}},
                {{.name = "on_chip", .applies = fits, .record = on_chip}, {.name = "in_memory", .record = in_memory}});
}

/// The frames of the whole batch.
uint32_t all_frames(uint32_t batch, uint32_t frames, uint32_t size) {
  const uint64_t count = uint64_t{batch} * frames;
  if (count == 0 || count > kMostPoints / size)
    fail("stft: {} x {} frames of {} must have from 1 to {} points", batch, frames, size, kMostPoints);
  return static_cast<uint32_t>(count);
}

}  // namespace

uint32_t Framing::frames_in(uint32_t samples) const {
  check_sizes(*this);
  const uint32_t padding = padding_of(*this);
  if (samples == 0 || samples > kMostPoints) fail("stft: the signal has {} samples, not 1 to {}", samples, kMostPoints);
  if (centring == Centring::Reflect && padding >= samples)
    fail("stft: a signal of {} samples is too short to mirror {} of them", samples, padding);
  if (samples + (2 * padding) < size) fail("stft: a signal of {} samples is shorter than a frame of {}", samples, size);
  return ((samples + (2 * padding) - size) / hop) + 1;
}

uint32_t Framing::samples_in(uint32_t frames) const {
  check_sizes(*this);
  const uint64_t samples = frames == 0 ? 0 : (uint64_t{frames - 1} * hop) + size - (2 * uint64_t{padding_of(*this)});
  if (samples == 0 || samples > kMostPoints)
    fail("stft: {} frames cover {} samples, not 1 to {}", frames, samples, kMostPoints);
  return static_cast<uint32_t>(samples);
}

void stft(const Launch& launch, const StftArguments& arguments) {
  const auto& [signal, spectrum, batch, samples, framing] = arguments;
  const uint32_t frames = framing.frames_in(samples);
  const uint32_t count = all_frames(batch, frames, framing.size);
  const OperandChecker check("stft", launch);
  transform(launch, "stft", framing.size, count, [&](const Launch& how, const Plan& plan) {
    audio::stft(how, {.scratch = plan.scratch,
                      .size = framing.size,
                      .batch = batch,
                      .frames = frames,
                      .frames_each = plan.frames_each,
                      .workgroups = plan.workgroups,
                      .scale = framing.normalized ? 1 / std::sqrt(static_cast<float>(framing.size)) : 1,
                      .signal = check.input("signal", signal, {.rows = batch, .columns = samples}).buffer,
                      .window = framing.window,
                      .spectrum = check.output("spectrum", spectrum, {batch, framing.bins(), 2 * frames}).buffer,
                      .window_size = window_size_of(framing),
                      .samples = samples,
                      .hop = framing.hop,
                      .padding = padding_of(framing),
                      .reflects = framing.centring == Centring::Reflect ? 1U : 0U});
  });
}

void inverse_stft(const Launch& launch, const InverseStftArguments& arguments) {
  const auto& [spectrum, signal, batch, frames, wanted, framing] = arguments;
  check_sizes(framing);
  const uint32_t count = all_frames(batch, frames, framing.size);
  const uint32_t samples = wanted != 0 ? wanted : framing.samples_in(frames);
  const uint32_t window_size = window_size_of(framing);
  const OperandChecker check("inverse stft", launch);
  const Buffer source = check.input("spectrum", spectrum, {batch, framing.bins(), 2 * frames}).buffer;
  const Buffer target = check.output("signal", signal, {.rows = batch, .columns = samples}).buffer;

  const auto size = static_cast<float>(framing.size);
  const auto pieces = launch.recorder.device().allocate<float>(uint64_t{count} * framing.size);
  transform(launch, "inverse_stft_frames", framing.size, count, [&](const Launch& how, const Plan& plan) {
    audio::inverse_stft_frames(how, {.scratch = plan.scratch,
                                     .size = framing.size,
                                     .batch = batch,
                                     .frames = frames,
                                     .frames_each = plan.frames_each,
                                     .workgroups = plan.workgroups,
                                     .scale = 1 / (framing.normalized ? std::sqrt(size) : size),
                                     .spectrum = source,
                                     .pieces = pieces});
  });
  audio::overlap_add(in_any_variant(launch), {.pieces = pieces,
                                              .window = framing.window,
                                              .signal = target,
                                              .size = framing.size,
                                              .window_size = window_size,
                                              .batch = batch,
                                              .frames = frames,
                                              .samples = samples,
                                              .hop = framing.hop,
                                              .padding = padding_of(framing)});
}

}  // namespace spate::kernels
