#pragma once

#include <cstdint>

#include "spate/runtime/registry/registry.hpp"

namespace spate::kernels {

/// Where frames lie. A centred frame has its middle, not its start, at a multiple of the hop.
enum class Centring : uint8_t {
  None,
  Reflect,  ///< Centred, with the signal mirrored at its ends.
  Zeros,    ///< Centred, with zeros round the signal.
};

/// How a signal is cut into frames, as in torch.stft.
struct Framing {
  uint32_t size = 0;  ///< Of a frame and its transform. Any will do; those with only small factors are quickest.
  uint32_t hop = 0;
  BufferOf<float> window;  ///< At most `size` long. A shorter one lies in the middle of the frame.
  Centring centring = Centring::Reflect;
  bool normalized = false;  ///< Divides the spectrum by the square root of `size`.

  uint32_t bins() const { return (size / 2) + 1; }
  /// The frames in a signal, and the samples that frames cover. These throw an Error when there are none.
  uint32_t frames_in(uint32_t samples) const;
  uint32_t samples_in(uint32_t frames) const;
};

struct StftArguments {
  Buffer signal;    ///< [batch, samples], in the launch's dtype.
  Buffer spectrum;  ///< [batch, bins, frames, 2], likewise: the real and imaginary parts.
  uint32_t batch = 1;
  uint32_t samples = 0;
  Framing framing;
};
/// The one-sided short-time Fourier transform.
void stft(const Launch& launch, const StftArguments& arguments);

struct InverseStftArguments {
  Buffer spectrum;
  Buffer signal;
  uint32_t batch = 1;
  uint32_t frames = 0;
  uint32_t samples = 0;  ///< To cut or lengthen the signal; 0 gives `framing.samples_in(frames)`.
  Framing framing;
};
/// As torch.istft, except that a sample which no window covers is 0 rather than an error.
void inverse_stft(const Launch& launch, const InverseStftArguments& arguments);

}  // namespace spate::kernels
