#pragma once

#include <span>
#include <string>
#include <vector>

#include "spate/hub/models/kokoro/weights.hpp"
#include "spate/hub/onnx/onnx_file.hpp"

namespace spate::hub::kokoro {

using Numbers = std::vector<float>;
using Shape = std::vector<uint64_t>;

/// Reads layers from the file, and puts them on the device in one dtype. The export has renamed many tensors, but a
/// node's name is still the path of its module.
class Reader {
 public:
  Reader(const OnnxFile& file, WeightSpace& space, Scalar dtype) : file_(file), space_(space), dtype_(dtype) {}

  Numbers named(const std::string& tensor, const Shape& shape) const;
  Numbers input(const std::string& node, size_t index, const Shape& shape) const;
  Buffer upload(const Numbers& numbers);
  BufferOf<float> upload_floats(const Numbers& numbers);

  /// The outputs of several modules are stacked.
  Dense dense(const std::vector<std::string>& modules, uint32_t inputs, uint32_t outputs_each);
  LayerNorm layer_norm(const std::string& module, uint32_t width);
  Convolution convolution(const std::string& module, const kernels::ConvolutionShape& shape, bool biased = true);
  AdaptiveNorm adaptive_norm(const std::string& module, uint32_t channels);
  StyledLstm lstm(const std::string& module, bool takes_style);
  /// The product that gives every `Styled` that has been handed out.
  Dense styles();

 private:
  const OnnxNode& node(const std::string& name) const;
  Buffer place(std::span<const std::byte> bytes);
  Styled add_styled(std::span<const float> weights, std::span<const float> bias);

  const OnnxFile& file_;
  WeightSpace& space_;
  Scalar dtype_;
  Numbers style_weights_;
  Numbers style_bias_;
};

}  // namespace spate::hub::kokoro
