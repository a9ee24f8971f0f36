#include "spate/hub/models/kokoro/stages.hpp"
#include "spate/kernels/spectral/spectral.hpp"
#include "spate/kernels/vocoder/vocoder.hpp"

namespace spate::hub::kokoro {

BufferOf<float> FrameStages::source(const BufferOf<float>& pitch) {
  const auto signal = BufferOf<float>(memory_.first_spare).slice(0, uint64_t{frames_} * kFrameSamples);
  kernels::harmonic_source(work_.launch(), {.pitch = pitch,
                                            .weights = weights_.vocoder.harmonic_weights,
                                            .bias = weights_.vocoder.harmonic_bias,
                                            .signal = signal,
                                            .steps = 2 * frames_,
                                            .step_samples = kFrameSamples / 2,
                                            .rate = kSpeakingRate,
                                            .amplitude = 0.1F,
                                            .voiced_above = 10});
  return signal;
}

Buffer FrameStages::harmonics(const BufferOf<float>& source) {
  const BufferOf<float> spectrum(memory_.second_spare);
  kernels::stft(work_.launch(), {.signal = source,
                                 .spectrum = spectrum,
                                 .samples = frames_ * kFrameSamples,
                                 .framing = {.size = kWindow, .hop = kHop, .window = weights_.vocoder.window}});
  // Where there is no pitch the source is constant, so most bins are zero but for rounding. The vocoder hears their
  // angles.
  kernels::polar_spectrum(work_.launch(decoder_.dtype), {.spectrum = spectrum,
                                                         .polar = memory_.harmonics,
                                                         .bins = kBins,
                                                         .frames = spectrum_steps(),
                                                         .noise_floor = 1e-6F});
  return memory_.harmonics.view(0, bytes_for(uint64_t{2} * kBins * spectrum_steps(), bytes_of(decoder_.dtype)));
}

void FrameStages::snake_block(const SnakeBlock& block, const Signal& x, const Ending& ending) {
  Signal state = x;
  for (const SnakeLayer& layer : block) {
    Signal residual = normalize(decoder_, layer.norms[0], state, memory_.first_spare);
    residual = convolve(decoder_, layer.convolutions[0], residual, memory_.second_spare);
    residual = normalize(decoder_, layer.norms[1], residual, memory_.second_spare);
    residual = convolve(decoder_, layer.convolutions[1], residual, memory_.first_spare);

    const Ending end = &layer == &block.back() ? ending : Ending{.y = memory_.branch};
    kernels::sum_signals(work_.launch(decoder_.dtype),
                         {.x = state.numbers,
                          .addend = residual.numbers,
                          .second_addend = end.addend,
                          .y = end.y,
                          .channels = layer.norms[0].gain.count,
                          .steps = x.steps,
                          .scale = end.scale,
                          .activation = end.slope ? kernels::Activation::LeakyRelu : kernels::Activation::None,
                          .slope = end.slope.value_or(0)});
    state.numbers = end.y;
  }
  work_.submit();
}

FrameStages::Signal FrameStages::vocoder_stage(const VocoderStage& stage, const Signal& x, const Signal& harmonics,
                                               float slope) {
  const Signal trunk = convolve(decoder_, stage.from_harmonics, harmonics, memory_.trunk);
  snake_block(stage.on_harmonics, trunk, {.y = trunk.numbers});
  // At the last rate the spectrum has a step more than the upsampled signal.
  const Signal upsampled = convolve(decoder_, stage.upsampling, x, memory_.first_spare);
  kernels::sum_signals(
      work_.launch(decoder_.dtype),
      {.x = upsampled.numbers,
       .addend = trunk.numbers,
       .y = trunk.numbers,
       .channels = stage.upsampling.shape.out_channels,
       .steps = trunk.steps,
       .resampling = upsampled.steps < trunk.steps ? kernels::Resampling::Reflected : kernels::Resampling::None});

  const Buffer& sum = memory_.result;
  snake_block(stage.blocks[0], trunk, {.y = sum});
  snake_block(stage.blocks[1], trunk, {.y = sum, .addend = sum});
  snake_block(stage.blocks[2], trunk, {.y = sum, .addend = sum, .scale = 1.0F / 3, .slope = slope});
  return {sum, trunk.steps};
}

BufferOf<float> FrameStages::vocode(const Buffer& decoded, const Buffer& harmonics) {
  constexpr float kLastSlope = 0.01F;
  const Vocoder& vocoder = weights_.vocoder;
  const Signal spectrum{harmonics, spectrum_steps()};
  Signal x = vocoder_stage(vocoder.stages[0], {decoded, 2 * frames_}, spectrum, kVocoderSlope);
  x = vocoder_stage(vocoder.stages[1], x, spectrum, kLastSlope);
  x = convolve(decoder_, vocoder.last, x, memory_.trunk);

  const auto samples = BufferOf<float>(memory_.branch).slice(0, uint64_t{frames_} * kFrameSamples);
  kernels::synthesize_frames(work_.launch(decoder_.dtype), {.x = x.numbers,
                                                            .basis = vocoder.basis,
                                                            .envelope = vocoder.envelope,
                                                            .signal = samples,
                                                            .frames = x.steps,
                                                            .size = kWindow,
                                                            .hop = kHop});
  return samples;
}

}  // namespace spate::hub::kokoro
