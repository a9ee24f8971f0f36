#include "spate/hub/layers/weights.hpp"

#include <algorithm>
#include <cstring>

#include <fmt/ranges.h>

#include "spate/compiler/base/fail.hpp"
#include "spate/kernels/operations.hpp"

namespace spate::hub {
namespace {

template <typename Narrow>
void append_widened(std::vector<float>& numbers, std::span<const std::byte> bytes) {
  for (size_t at = 0; at < bytes.size(); at += sizeof(Narrow)) {
    Narrow narrow;
    std::memcpy(&narrow.bits, &bytes[at], sizeof narrow.bits);
    numbers.push_back(narrow.value());
  }
}

void append_as_f32(std::vector<float>& numbers, const Tensor& tensor) {
  if (tensor.scalar == Scalar::F16) return append_widened<Half>(numbers, tensor.bytes);
  if (tensor.scalar == Scalar::BF16) return append_widened<BFloat16>(numbers, tensor.bytes);
  const size_t start = numbers.size();
  numbers.resize(start + (tensor.bytes.size() / sizeof(float)));
  std::memcpy(&numbers[start], tensor.bytes.data(), tensor.bytes.size());
}

/// Writes `rows` rows over the whole of `to`, filling the end of each with zeros.
void write_rows(Device& device, const Buffer& to, std::span<const std::byte> bytes, uint64_t rows) {
  if (bytes.size() == to.bytes()) return device.write(to, bytes);
  const uint64_t row_bytes = bytes.size() / rows;
  const uint64_t stride = to.bytes() / rows;
  std::vector<std::byte> spread(to.bytes());
  for (uint64_t row = 0; row < rows; ++row) std::memcpy(&spread[row * stride], &bytes[row * row_bytes], row_bytes);
  device.write(to, spread);
}

}  // namespace

const Tensor& WeightLoader::floats(const std::string& name, const std::vector<uint64_t>& shape) const {
  const Tensor& tensor = tensors_.at(name);
  if (!is_float(tensor.scalar)) fail("{} holds {}; weights must be f32, f16 or bf16", name, name_of(tensor.scalar));
  if (tensor.shape != shape) fail("{} has the shape {}, but config.json implies {}", name, tensor.shape, shape);
  return tensor;
}

Linear WeightLoader::linear(const std::vector<Part>& parts, uint32_t columns, bool with_bias) const {
  Linear linear{.columns = columns};
  std::vector<const Tensor*> matrices;
  std::vector<float> bias;
  for (const Part& part : parts) {
    matrices.push_back(&floats(part.name + ".weight", {part.rows, columns}));
    if (with_bias) append_as_f32(bias, floats(part.name + ".bias", {part.rows}));
    linear.rows += part.rows;
  }
  // Parts of different types meet in f32, which holds them all exactly.
  const auto like_first = [&](const Tensor* matrix) { return matrix->scalar == matrices[0]->scalar; };
  linear.dtype = std::ranges::all_of(matrices, like_first) ? matrices[0]->scalar : Scalar::F32;

  const uint64_t numbers = uint64_t{linear.rows} * kernels::padded(columns);
  if (numbers > UINT32_MAX) fail("{} has {} numbers; the kernels index at most 2^32", matrices[0]->name, numbers);
  const uint64_t stride = uint64_t{kernels::padded(columns)} * bytes_of(linear.dtype);
  linear.weights = device_.allocate(linear.rows * stride);
  uint64_t first_row = 0;
  for (const Tensor* matrix : matrices) {
    std::vector<float> widened;
    if (matrix->scalar != linear.dtype) append_as_f32(widened, *matrix);
    const uint64_t rows = matrix->shape[0];
    write_rows(device_, linear.weights.view(first_row * stride, rows * stride),
               widened.empty() ? matrix->bytes : std::as_bytes(std::span(widened)), rows);
    first_row += rows;
  }
  if (with_bias) linear.bias = device_.upload(bias);
  return linear;
}

RmsNorm WeightLoader::rms_norm(const std::string& name, uint32_t width, float epsilon) const {
  std::vector<float> gain;
  append_as_f32(gain, floats(name + ".weight", {width}));
  gain.resize(kernels::padded(width));
  return {.gain = device_.upload(gain), .epsilon = epsilon};
}

}  // namespace spate::hub
