#pragma once

#include <string>
#include <vector>

#include "spate/hub/formats/safetensors.hpp"
#include "spate/runtime/core/device.hpp"

namespace spate::hub {

/// A matrix on the device, in the type that the file stores it in, with its rows padded as the kernels want.
struct Linear {
  Buffer weights;
  BufferOf<float> bias;  ///< May be none.
  Scalar dtype = Scalar::F32;
  uint32_t rows = 0;
  uint32_t columns = 0;
};

struct RmsNorm {
  BufferOf<float> gain;
  float epsilon = 0;
};

/// Puts a model's tensors on a device. Throws an Error when one is missing, or hasn't the shape that is asked for.
class WeightLoader {
 public:
  WeightLoader(const Safetensors& tensors, Device& device) : tensors_(tensors), device_(device) {}

  /// A PyTorch module, whose tensors are NAME.weight and NAME.bias.
  struct Part {
    std::string name;
    uint32_t rows;
  };
  /// Several parts that take one input are stacked into one matrix.
  Linear linear(const std::vector<Part>& parts, uint32_t columns, bool with_bias = false) const;
  RmsNorm rms_norm(const std::string& name, uint32_t width, float epsilon) const;

 private:
  const Tensor& floats(const std::string& name, const std::vector<uint64_t>& shape) const;

  const Safetensors& tensors_;
  Device& device_;
};

}  // namespace spate::hub
