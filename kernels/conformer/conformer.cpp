#include "spate/kernels/conformer/conformer.hpp"

#include "conformer_kernels.hpp"
#include "spate/compiler/base/fail.hpp"
#include "spate/kernels/common/operand.hpp"
#include "spate/kernels/normalization/normalization.hpp"

namespace spate::kernels {

void gated_depthwise(const Launch& launch, const GatedDepthwiseArguments& arguments) {
  const uint32_t frames = arguments.frames;
  const uint32_t channels = arguments.channels;
  const OperandChecker check("gated_depthwise", launch);
  check.sizes({{"frames", frames}, {"channels", channels}, {"taps", arguments.taps}});
  const Buffer x = check.input("x", arguments.x, {.layers = frames, .rows = 2, .columns = channels}).buffer;
  const Buffer weights =
      check.input("weights", arguments.weights, {.rows = channels, .columns = arguments.taps}).buffer;
  const Buffer gain = check.input("gain", arguments.gain, {.columns = channels}).buffer;
  const Buffer shift = check.input("shift", arguments.shift, {.columns = channels}).buffer;
  const Buffer y = check.output("y", arguments.y, {.rows = frames, .columns = channels}).buffer;

  const bool affine = arguments.norm == ChannelNorm::Affine;
  ml::gated_depthwise(launch, {.x = x,
                               .weights = weights,
                               .bias = check.optional("bias", arguments.bias, channels),
                               .gain = gain,
                               .shift = shift,
                               .y = y,
                               .frames = frames,
                               .channels = channels,
                               .taps = arguments.taps,
                               .has_bias = arguments.bias ? 1U : 0U,
                               .finishes = affine ? 1U : 0U});
  if (affine) return;
  layer_norm(in_any_variant(launch), {.x = y,
                                      .y = y,
                                      .rows = frames,
                                      .columns = channels,
                                      .gain = gain,
                                      .bias = shift,
                                      .epsilon = arguments.epsilon,
                                      .activation = Activation::Silu});
}

uint32_t FrameWindows::count() const {
  const uint64_t padded = frames + (2 * uint64_t{padding});
  if (taps == 0 || stride == 0 || padded < taps || padded > UINT32_MAX) {
    fail("unfold_frames: no window of {} taps and stride {} fits {} frames with {} more at each end", taps, stride,
         frames, padding);
  }
  return ((padded - taps) / stride) + 1;
}

void unfold_frames(const Launch& launch, const UnfoldArguments& arguments) {
  const auto [frames, taps, stride, padding] = arguments.windows;
  const uint32_t channels = arguments.channels;
  const OperandChecker check("unfold_frames", launch);
  check.sizes({{"frames", frames}, {"channels", channels}});
  const uint32_t patches = arguments.windows.count();
  ml::unfold_frames(launch,
                    {.x = check.input("x", arguments.x, {.rows = frames, .columns = channels}).buffer,
                     .y = check.output("y", arguments.y, {.layers = patches, .rows = channels, .columns = taps}).buffer,
                     .frames = frames,
                     .channels = channels,
                     .taps = taps,
                     .stride = stride,
                     .padding = padding,
                     .patches = patches});
}

}  // namespace spate::kernels
