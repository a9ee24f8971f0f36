#include <numbers>

#include "spate/hub/models/kokoro/stages.hpp"
#include "spate/kernels/normalization/normalization.hpp"
#include "spate/kernels/vocoder/vocoder.hpp"

namespace spate::hub::kokoro {

FrameStages::FrameStages(Submitter& work, const Weights& weights, const TokenMemory& styles, FrameMemory& memory,
                         const BufferOf<uint32_t>& durations, Piece piece)
    : work_(work),
      weights_(weights),
      memory_(memory),
      predictor_{Scalar::F32, styles.predictor_styles},
      decoder_{weights.activations, styles.decoder_styles},
      frames_(piece.frames) {
  kernels::frame_tokens(work.launch(), {.durations = durations,
                                        .owners = memory.owners,
                                        .tokens = static_cast<uint32_t>(durations.size()),
                                        .first_frame = piece.first,
                                        .frames = piece.frames});
}

FrameStages::Signal FrameStages::convolve(const Side& side, const Convolution& layer, const Signal& x,
                                          const Buffer& y) {
  kernels::ConvolutionShape shape = layer.shape;
  shape.width.size = x.steps;
  kernels::convolve(work_.launch(side.dtype),
                    {.x = x.numbers, .weights = layer.weights, .bias = layer.bias, .y = y, .shape = shape});
  return {y, shape.out_width()};
}

/// With the activation that follows: Snake if the norm has its alphas, and otherwise a leaky ReLU.
FrameStages::Signal FrameStages::normalize(const Side& side, const AdaptiveNorm& norm, const Signal& x,
                                           const Buffer& y) {
  kernels::instance_norm(work_.launch(side.dtype),
                         {.x = x.numbers,
                          .y = y,
                          .rows = norm.gain.count,
                          .columns = x.steps,
                          .gain = view_of(side.styles, norm.gain, side.dtype),
                          .bias = view_of(side.styles, norm.bias, side.dtype),
                          .gain_offset = 1,
                          .activation = norm.snake_alpha ? kernels::Activation::None : kernels::Activation::LeakyRelu,
                          .slope = kBlockSlope,
                          .snake_alpha = norm.snake_alpha},
                         norm.gain.count);
  return {y, x.steps};
}

/// `y` may be `x`. With a slope, a leaky ReLU follows.
FrameStages::Signal FrameStages::residual_block(const Side& side, const ResidualBlock& block, const Signal& x,
                                                const Buffer& y, std::optional<float> slope) {
  const Buffer& one = memory_.first_spare;
  const Buffer& other = memory_.second_spare;
  Signal residual = normalize(side, block.norms[0], x, block.doubling ? other : one);
  if (block.doubling) residual = convolve(side, *block.doubling, residual, one);
  residual = convolve(side, block.convolutions[0], residual, other);
  residual = normalize(side, block.norms[1], residual, other);
  residual = convolve(side, block.convolutions[1], residual, one);

  // The shortcut has one tap, so it can come before the doubling, where it is half the work.
  const Signal shortcut = block.shortcut ? convolve(side, *block.shortcut, x, other) : x;
  kernels::sum_signals(work_.launch(side.dtype),
                       {.x = shortcut.numbers,
                        .addend = residual.numbers,
                        .y = y,
                        .channels = block.norms[1].gain.count,
                        .steps = residual.steps,
                        .resampling = block.doubling ? kernels::Resampling::Doubled : kernels::Resampling::None,
                        .scale = 1 / std::numbers::sqrt2_v<float>,
                        .activation = slope ? kernels::Activation::LeakyRelu : kernels::Activation::None,
                        .slope = slope.value_or(0)});
  return {y, residual.steps};
}

Curves FrameStages::curves(const BufferOf<float>& prosody) {
  kernels::gather_matrix(work_.launch(), {.x = prosody,
                                          .y = memory_.trunk,
                                          .rows = {.size = frames_, .stride = kWidth, .indices = memory_.owners},
                                          .columns = {.size = kWidth}});
  const Buffer bias = view_of(predictor_.styles, weights_.frame_lstm.bias, Scalar::F32);
  const BufferOf<float> shared = memory_.lstm.run(work_, memory_.trunk, bias, frames_);
  kernels::gather_matrix(
      work_.launch(),
      {.x = shared, .y = memory_.trunk, .rows = {.size = kWidth}, .columns = {.size = frames_, .stride = kWidth}});

  Curves curves;
  for (size_t i = 0; i < kCurves; ++i) {
    Signal x{memory_.trunk, frames_};
    for (const ResidualBlock& block : weights_.curves[i].blocks)
      x = residual_block(predictor_, block, x, memory_.branch);
    convolve(predictor_, weights_.curves[i].projection, x, memory_.curves[i]);
    curves[i] = memory_.curves[i].slice(0, x.steps);
  }
  work_.submit();
  return curves;
}

Buffer FrameStages::decode(const BufferOf<float>& text, const Curves& curves) {
  const Decoder& decoder = weights_.decoder;
  const Launch launch = work_.launch(decoder_.dtype);
  const uint64_t channel_bytes = bytes_for(frames_, bytes_of(decoder_.dtype));
  const auto channels = [&](const Buffer& plane, uint32_t first, uint32_t count) {
    return plane.view(first * channel_bytes, count * channel_bytes);
  };

  // The first block takes the text and the curves. The others take the last result, the reminder and the curves, of
  // which they overwrite only the first.
  const Signal spoken{memory_.branch, frames_};
  Signal x{memory_.trunk, frames_};
  kernels::gather_matrix(launch, {.x = text,
                                  .y = spoken.numbers,
                                  .rows = {.size = kWidth},
                                  .columns = {.size = frames_, .stride = kWidth, .indices = memory_.owners}});
  convolve(decoder_, decoder.reminder, spoken, channels(x.numbers, kDecoderWidth, kReminderWidth));
  for (uint32_t i = 0; i < kCurves; ++i) {
    const BufferOf<float> halved(memory_.result);
    convolve(predictor_, decoder.halvings[i], {curves[i], 2 * frames_}, halved);
    for (const Buffer& y :
         {channels(spoken.numbers, kWidth + i, 1), channels(x.numbers, kDecoderWidth + kReminderWidth + i, 1)})
      kernels::gather_matrix(launch, {.x = halved, .y = y, .columns = {.size = frames_}});
  }

  residual_block(decoder_, decoder.first, spoken, x.numbers);
  for (size_t i = 0; i + 1 < decoder.blocks.size(); ++i) x = residual_block(decoder_, decoder.blocks[i], x, x.numbers);
  residual_block(decoder_, decoder.blocks.back(), x, memory_.result, kVocoderSlope);
  work_.submit();
  return channels(memory_.result, 0, 2 * kWidth);
}

}  // namespace spate::hub::kokoro
