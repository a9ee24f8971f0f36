#include "spate/kernels/spectral/spectral.hpp"

#include <cmath>
#include <complex>
#include <numbers>

#include <gmock/gmock.h>

#include "spate/compiler/base/error.hpp"
#include "support.hpp"

namespace spate::kernels {
namespace {

using test::Estimate;
using test::Tensor;

struct Case {
  uint32_t size, hop, window, samples;
  Centring centring = Centring::Reflect;
  uint32_t batch = 1;
  bool normalized = false;
};

/// An FFT's error, as a share of the sum of its terms' sizes: each pass rounds its roots, and adds a factor's terms.
double error_share(uint32_t size) {
  uint32_t roundings = 4;
  for (uint32_t factor = 2; size > 1; ++factor) {
    for (; size % factor == 0; size /= factor) roundings += factor + 4;
  }
  return roundings * 0x1p-24;
}

/// A case's window and roots of unity, and where its frames lie.
struct Reference {
  Reference(Device& device, const Case& c) : window(c.size), padding(c.centring == Centring::None ? 0 : c.size / 2) {
    // Not symmetric, so that a mirrored window shows.
    std::vector<float> weights;
    for (uint32_t i = 0; i < c.window; ++i) {
      weights.push_back(static_cast<float>(0.6 - (0.4 * std::cos(5.0 * i / c.window))));
      window[((c.size - c.window) / 2) + i] = weights.back();
    }
    for (uint32_t i = 0; i < c.size; ++i) roots.push_back(std::polar(1.0, -2 * std::numbers::pi * i / c.size));
    framing = {c.size, c.hop, device.upload(weights), c.centring, c.normalized};
    frames = ((c.samples + (2 * padding) - c.size) / c.hop) + 1;
    spectrum_count = size_t{2} * c.batch * framing.bins() * frames;
  }

  size_t index(size_t item, size_t bin, size_t frame) const {
    return 2 * ((((item * framing.bins()) + bin) * frames) + frame);
  }

  std::vector<double> window;
  std::vector<std::complex<double>> roots;
  uint32_t padding;
  Framing framing;
  uint32_t frames;
  size_t spectrum_count;
};

std::vector<Estimate> spectrum_of(const Tensor& signal, const Case& c, const Reference& r) {
  const auto sample = [&](size_t item, int64_t at) {
    const int64_t last = c.samples - 1;
    if (c.centring == Centring::Reflect && at < 0) at = -at;
    if (c.centring == Centring::Reflect && at > last) at = (2 * last) - at;
    return at < 0 || at > last ? 0 : signal[(item * c.samples) + at] / (c.normalized ? std::sqrt(c.size) : 1);
  };
  std::vector<Estimate> spectrum(r.spectrum_count);
  std::vector<double> piece(c.size);
  for (size_t item = 0; item < c.batch; ++item) {
    for (int64_t frame = 0; frame < r.frames; ++frame) {
      double error = 0;
      for (int64_t i = 0; i < c.size; ++i) {
        piece[i] = r.window[i] * sample(item, (frame * c.hop) + i - r.padding);
        error += std::abs(piece[i]) * error_share(c.size);
      }
      for (size_t bin = 0; bin < r.framing.bins(); ++bin) {
        std::complex<double> sum;
        for (size_t i = 0; i < c.size; ++i) sum += piece[i] * r.roots[i * bin % c.size];
        const bool real = 2 * bin % c.size == 0;
        spectrum[r.index(item, bin, frame)] = {sum.real(), error};
        spectrum[r.index(item, bin, frame) + 1] = real ? Estimate{0, 0} : Estimate{sum.imag(), error};
      }
    }
  }
  return spectrum;
}

std::vector<Estimate> signal_of(const Tensor& spectrum, const Case& c, const Reference& r) {
  const double scale = 1 / (c.normalized ? std::sqrt(c.size) : c.size);
  std::vector<Estimate> signal;
  for (size_t item = 0; item < c.batch; ++item) {
    std::vector<Estimate> sums(c.samples + (2 * c.size), {0, 0});
    std::vector<double> envelope(sums.size());
    for (size_t frame = 0; frame < r.frames; ++frame) {
      for (size_t bin = 0; bin < r.framing.bins(); ++bin) {
        const size_t index = r.index(item, bin, frame);
        const std::complex value =
            std::complex(spectrum[index], spectrum[index + 1]) * (2 * bin % c.size == 0 ? scale : 2 * scale);
        const double error = std::abs(value) * error_share(c.size);
        for (size_t i = 0; i < c.size; ++i) {
          const std::complex root = r.roots[i * bin % c.size];
          Estimate& sum = sums[(frame * c.hop) + i];
          sum.value += r.window[i] * ((value.real() * root.real()) + (value.imag() * root.imag()));
          sum.error += r.window[i] * error;
        }
      }
      for (size_t i = 0; i < c.size; ++i) envelope[(frame * c.hop) + i] += r.window[i] * r.window[i];
    }
    for (size_t at = r.padding; at < r.padding + c.samples; ++at) {
      const double share = envelope[at] == 0 ? 0 : 1 / envelope[at];
      signal.push_back({sums[at].value * share, sums[at].error * share});
    }
  }
  return signal;
}

class Spectral : public test::LibraryTest {
 protected:
  /// Sizes with every kind of factor. The 32-bit kernels also get the long ones, of which one is too long for the chip.
  static std::vector<Case> cases(const Launch& launch) {
    std::vector<Case> all{{20, 5, 20, 163, Centring::Reflect, 2},
                          {21, 8, 12, 50, Centring::None, 1, true},
                          {13, 17, 13, 60, Centring::Zeros},
                          {1, 1, 1, 3}};
    if (launch.dtype == "f32") {
      all.insert(all.end(), {{400, 160, 400, 330}, {512, 160, 400, 170, Centring::Zeros}, {1400, 900, 1400, 800}});
    }
    return all;
  }

  static void check_inverse(const Launch& launch) {
    for (const Case& c : cases(launch)) {
      const Reference r(device(), c);
      const Tensor spectrum = random(launch.dtype, r.spectrum_count, 2);
      const Tensor signal = blank(launch.dtype, size_t{c.batch} * c.samples, 1);
      inverse_stft(launch, {spectrum, signal, c.batch, r.frames, c.samples, r.framing});
      launch.recorder.finish().run();
      EXPECT_TRUE(matches(signal, signal_of(spectrum, c, r))) << "size " << c.size;
    }
  }
};
SPATE_ON_EVERY_BACKEND(Spectral);

TEST_P(Spectral, StftMatchesTheDefinition) {
  for_each_kernel("stft", [](const Launch& launch) {
    for (const Case& c : cases(launch)) {
      const Reference r(device(), c);
      const Tensor signal = random(launch.dtype, size_t{c.batch} * c.samples, 1, 1, 1);
      const Tensor spectrum = blank(launch.dtype, r.spectrum_count, 1);
      stft(launch, {signal, spectrum, c.batch, c.samples, r.framing});
      launch.recorder.finish().run();
      EXPECT_TRUE(matches(spectrum, spectrum_of(signal, c, r))) << "size " << c.size;
    }
  });
}

TEST_P(Spectral, InverseMatchesTheDefinition) { for_each_kernel("inverse_stft_frames", check_inverse); }

TEST_P(Spectral, InverseGivesBackTheSignal) {
  // On a CPU there are more frames than the workgroups take at once.
  const Case c{20, 5, 20, 2000};
  const Reference r(device(), c);
  const Tensor signal = random("f32", c.samples, 3);
  const Tensor spectrum = blank("f32", r.spectrum_count);
  const Tensor again = blank("f32", c.samples);
  Recorder recorder(device());
  const Launch launch{.recorder = recorder, .registry = registry(), .dtype = "f32"};
  stft(launch, {.signal = signal, .spectrum = spectrum, .samples = c.samples, .framing = r.framing});
  inverse_stft(launch, {.spectrum = spectrum, .signal = again, .frames = r.frames, .framing = r.framing});
  recorder.finish().run();
  EXPECT_THAT(again.read(), testing::Pointwise(testing::DoubleNear(2e-6), signal.numbers()));
}

TEST_P(Spectral, NamesWhatIsWrong) {
  Recorder recorder(device());
  const Launch launch{.recorder = recorder, .registry = registry(), .dtype = "f32"};
  const Tensor some = blank("f32", 40);
  const BufferOf<float> window = some.floats().slice(0, 8);
  const auto refuses = [&](uint32_t samples, const Framing& framing, const char* cause) {
    EXPECT_THAT([&] { stft(launch, {some, some, 1, samples, framing}); },
                testing::ThrowsMessage<Error>(testing::HasSubstr(cause)));
  };
  refuses(8, {0, 4, window}, "the frame size is 0");
  refuses(8, {8, 0, window}, "the hop is 0");
  refuses(8, {6, 4, window}, "the window has 8 elements, and a frame 6");
  refuses(4, {8, 4, window}, "4 samples is too short to mirror 4");
  refuses(7, {8, 4, window, Centring::None}, "shorter than a frame of 8");
  refuses(40, {8, 4, window}, "spectrum has 40 elements");
}

}  // namespace
}  // namespace spate::kernels
