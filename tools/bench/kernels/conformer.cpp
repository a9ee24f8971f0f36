#include "spate/kernels/conformer/conformer.hpp"

#include <cmath>

#include "frame/benchmark.hpp"

namespace spate::bench {
namespace {

void prepare_gated_depthwise(Case& c) {
  const uint32_t frames = c.size("frames");
  const uint32_t channels = c.size("channels");
  const uint32_t taps = c.size("taps");
  const Tensor y = c.output(c.scalar(), uint64_t{frames} * channels);
  const Tensor x = c.random(c.scalar(), 2 * y.size());
  const Tensor weights = c.random(c.scalar(), uint64_t{channels} * taps);
  const Tensor gain = c.random(c.scalar(), channels);
  const Tensor shift = c.random(c.scalar(), channels);
  c.record = [=](const Launch& launch) {
    kernels::gated_depthwise(launch, {.x = x,
                                      .weights = weights,
                                      .gain = gain,
                                      .shift = shift,
                                      .y = y,
                                      .frames = frames,
                                      .channels = channels,
                                      .taps = taps,
                                      .norm = kernels::ChannelNorm::Affine});
  };
  const auto reference = [=](uint64_t i) {
    const uint64_t channel = i % channels;
    double sum = 0;
    for (uint32_t tap = 0; tap < taps; ++tap) {
      const uint64_t frame = (i / channels) + tap - (taps / 2);
      const uint64_t at = (frame * 2 * channels) + channel;
      if (frame < frames) sum += weights[(channel * taps) + tap] * x[at] * sigmoid(x[at + channels]);
    }
    const double affine = (sum * gain[channel]) + shift[channel];
    return affine * sigmoid(affine);
  };
  c.expect(y, reference, {.absolute = 1e-5, .relative = c.scalar() == Scalar::F32 ? 0 : 1e-2});
}

const Registration kGatedDepthwise({.name = "gated_depthwise",
                                    .dtypes = {"f32", "f16"},
                                    .shapes = {"frames=6000 channels=1024 taps=9", "frames=751 channels=768 taps=31"},
                                    .prepare = prepare_gated_depthwise});

}  // namespace
}  // namespace spate::bench
