#pragma once

#include <cstdint>
#include <vector>

// The layers by which a chat model sees.
namespace spate::hub::seeing {

enum class Filter : uint8_t { Bilinear, Bicubic, Lanczos };

/// How one axis is resized. It gives the bytes that PyTorch's antialiased resize of 8-bit pictures does, which is what
/// the processors of `transformers` call.
struct Resampling {
  static Resampling between(uint32_t inputs, uint32_t outputs, Filter filter);
  /// The most inputs of one output.
  static uint32_t taps_between(uint32_t inputs, uint32_t outputs, Filter filter);

  uint32_t first_input(uint32_t output) const { return table[size_t{output} * (taps + 2)]; }
  uint32_t end_input(uint32_t output) const { return first_input(output) + table[(size_t{output} * (taps + 2)) + 1]; }

  // As kernels::ResampleArguments has them.
  std::vector<int32_t> table;
  uint32_t taps = 0;
  uint32_t fraction_bits = 0;
};

}  // namespace spate::hub::seeing
