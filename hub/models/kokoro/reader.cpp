#include "spate/hub/models/kokoro/reader.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include <fmt/ranges.h>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/base/parallel.hpp"
#include "spate/kernels/common/operand.hpp"

namespace spate::hub::kokoro {
namespace {

[[noreturn]] void not_kokoro(const OnnxFile& file, const std::string& cause) {
  fail("{} isn't Kokoro in f32, as onnx/model.onnx of onnx-community/Kokoro-82M-v1.0-ONNX is: {}", file.origin(),
       cause);
}

/// ONNX's gates are input, output, forget and cell, and the kernel's are input, forget, cell and output.
size_t stored_gate_row(size_t row) {
  constexpr std::array<size_t, 8> kStoredGate{0, 2, 3, 1, 4, 6, 7, 5};
  return (kStoredGate[row / kUnits] * kUnits) + (row % kUnits);
}

}  // namespace

const OnnxNode& Reader::node(const std::string& name) const {
  const OnnxNode* found = file_.find_node(name);
  if (found == nullptr) not_kokoro(file_, fmt::format("it has no node {}", name));
  return *found;
}

Numbers Reader::named(const std::string& tensor, const Shape& shape) const {
  const Tensor* found = file_.find(tensor);
  if (found == nullptr) not_kokoro(file_, fmt::format("it has no tensor {}", tensor));
  if (found->scalar != Scalar::F32) not_kokoro(file_, fmt::format("{} holds {}", tensor, found->dtype()));
  if (found->shape != shape) not_kokoro(file_, fmt::format("{} has the shape {}, not {}", tensor, found->shape, shape));
  Numbers numbers(found->bytes.size() / sizeof(float));
  if (space_.only_measures()) return numbers;
  std::memcpy(numbers.data(), found->bytes.data(), found->bytes.size());
  if (!std::ranges::all_of(numbers, [](float number) { return std::isfinite(number); }))
    fail("{} is damaged: {} holds a NaN or an infinity", file_.origin(), tensor);
  return numbers;
}

Numbers Reader::input(const std::string& node, size_t index, const Shape& shape) const {
  const std::vector<std::string>& inputs = this->node(node).inputs;
  if (index >= inputs.size()) not_kokoro(file_, fmt::format("{} has only {} inputs", node, inputs.size()));
  return named(inputs[index], shape);
}

Buffer Reader::place(std::span<const std::byte> bytes) {
  const Buffer buffer = space_.take(bytes.size());
  space_.write(buffer, bytes);
  return buffer;
}

BufferOf<float> Reader::upload_floats(const Numbers& numbers) {
  return BufferOf<float>(place(std::as_bytes(std::span(numbers))));
}

Buffer Reader::upload(const Numbers& numbers) {
  if (dtype_ == Scalar::F32) return upload_floats(numbers);
  if (space_.only_measures()) return space_.take(numbers.size() * sizeof(Half));
  constexpr size_t kInTask = 1 << 16;
  std::vector<Half> halves(numbers.size());
  run_in_parallel(kernels::ceil_div(numbers.size(), kInTask), [&](size_t task) {
    for (size_t i = task * kInTask; i < std::min((task + 1) * kInTask, numbers.size()); ++i)
      halves[i] = Half::from(numbers[i]);
  });
  return place(std::as_bytes(std::span(halves)));
}

Dense Reader::dense(const std::vector<std::string>& modules, uint32_t inputs, uint32_t outputs_each) {
  Numbers weights;
  Numbers bias;
  for (const std::string& module : modules) {
    const Numbers stored = input(module + "/MatMul", 1, {inputs, outputs_each});
    for (size_t output = 0; output < outputs_each; ++output) {
      for (size_t i = 0; i < inputs; ++i) weights.push_back(stored[(i * outputs_each) + output]);
    }
    bias.append_range(input(module + "/Add", 0, {outputs_each}));
  }
  return {upload(weights), upload(bias), inputs, static_cast<uint32_t>(bias.size())};
}

LayerNorm Reader::layer_norm(const std::string& module, uint32_t width) {
  const std::string name = module + "/LayerNormalization";
  return {upload(input(name, 1, {width})), upload(input(name, 2, {width}))};
}

Convolution Reader::convolution(const std::string& module, const kernels::ConvolutionShape& shape, bool biased) {
  const std::string name = module + (shape.transposed ? "/ConvTranspose" : "/Conv");
  const auto& stored = node(name).integers;
  const auto expect = [&](std::string_view attribute, const std::vector<int64_t>& wanted) {
    const auto found = stored.find(attribute);
    if (found == stored.end() || found->second != wanted)
      not_kokoro(file_, fmt::format("the {} of {} aren't {}", attribute, name, wanted));
  };
  expect("strides", {shape.width.stride});
  expect("dilations", {shape.width.dilation});
  expect("pads", {shape.width.pad_before, shape.width.pad_after});

  const uint32_t outer = shape.transposed ? shape.in_channels : shape.out_channels;
  const uint32_t inner = shape.transposed ? shape.out_channels : shape.in_channels;
  return {.weights = upload(input(name, 1, {outer, inner / shape.groups, shape.width.taps})),
          .bias = biased ? upload(input(name, 2, {shape.out_channels})) : Buffer(),
          .shape = shape};
}

Styled Reader::add_styled(std::span<const float> weights, std::span<const float> bias) {
  const Styled styled{static_cast<uint32_t>(style_bias_.size()), static_cast<uint32_t>(bias.size())};
  style_weights_.append_range(weights);
  style_bias_.append_range(bias);
  // Each starts on 16 bytes, as wide loads want.
  style_bias_.resize(kernels::ceil_div(style_bias_.size(), 8) * 8);
  style_weights_.resize(style_bias_.size() * kHalfStyle);
  return styled;
}

AdaptiveNorm Reader::adaptive_norm(const std::string& module, uint32_t channels) {
  const Numbers weights = input(module + "/fc/Gemm", 1, {uint64_t{2} * channels, kHalfStyle});
  const Numbers bias = input(module + "/fc/Gemm", 2, {uint64_t{2} * channels});
  return {.gain = add_styled(std::span(weights).first(weights.size() / 2), std::span(bias).first(channels)),
          .bias = add_styled(std::span(weights).last(weights.size() / 2), std::span(bias).last(channels))};
}

StyledLstm Reader::lstm(const std::string& module, bool takes_style) {
  constexpr uint64_t kRows = uint64_t{4} * kUnits;  // In one direction.
  const std::string name = module + "/LSTM";
  const uint64_t inputs = kWidth + (takes_style ? kHalfStyle : 0);
  const Numbers stored_input = input(name, 1, {2, kRows, inputs});
  const Numbers stored_hidden = input(name, 2, {2, kRows, kUnits});
  const Numbers stored_bias = input(name, 3, {2, 2 * kRows});

  Numbers on_input;
  Numbers on_hidden;
  Numbers on_style;
  Numbers bias;
  for (size_t row = 0; row < 2 * kRows; ++row) {
    const size_t stored = stored_gate_row(row);
    const std::span numbers = std::span(stored_input).subspan(stored * inputs, inputs);
    on_input.append_range(numbers.first(kWidth));
    on_style.append_range(numbers.subspan(kWidth));
    on_hidden.append_range(std::span(stored_hidden).subspan(stored * kUnits, kUnits));
    // Each direction has a bias for the input, and then one for the state.
    const size_t at = stored + (stored / kRows * kRows);
    bias.push_back(stored_bias[at] + stored_bias[at + kRows]);
  }
  return {{upload_floats(on_input), upload_floats(on_hidden), kWidth, kUnits}, add_styled(on_style, bias)};
}

Dense Reader::styles() {
  return {upload(style_weights_), upload(style_bias_), kHalfStyle, static_cast<uint32_t>(style_bias_.size())};
}

}  // namespace spate::hub::kokoro
