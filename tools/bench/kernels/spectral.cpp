#include "spate/kernels/spectral/spectral.hpp"

#include <cmath>
#include <numbers>

#include "frame/benchmark.hpp"

namespace spate::bench {
namespace {

/// The transform and then its inverse, which gives the signal back.
void prepare_round_trip(Case& c) {
  const uint32_t size = c.size("size");
  const uint32_t samples = c.size("samples");
  std::vector<double> hann(size);
  for (uint32_t i = 0; i < size; ++i) hann[i] = std::pow(std::sin(std::numbers::pi * i / size), 2);
  const kernels::Framing framing{size, c.size("hop"), BufferOf<float>(c.values(Scalar::F32, hann))};
  const uint32_t frames = framing.frames_in(samples);
  const Tensor signal = c.random(c.scalar(), samples);
  const Tensor spectrum = c.output(c.scalar(), uint64_t{2} * framing.bins() * frames);
  const Tensor again = c.output(c.scalar(), samples);
  c.record = [=](const Launch& launch) {
    kernels::stft(launch, {.signal = signal, .spectrum = spectrum, .samples = samples, .framing = framing});
    kernels::inverse_stft(
        launch, {.spectrum = spectrum, .signal = again, .frames = frames, .samples = samples, .framing = framing});
  };
  c.expect(again, [=](uint64_t i) { return signal[i]; }, {.absolute = c.scalar() == Scalar::F32 ? 1e-5 : 2e-2});
}

const Registration kRoundTrip({
    .name = "stft_and_inverse",
    .dtypes = {"f32"},
    .shapes = {"size=400 hop=160 samples=480000", "size=20 hop=5 samples=240000", "size=512 hop=160 samples=480000",
               "size=2048 hop=512 samples=1323008"},
    .prepare = prepare_round_trip,
});

}  // namespace
}  // namespace spate::bench
