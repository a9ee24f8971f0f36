#include "spate/hub/layers/hearing/loader.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/base/parallel.hpp"

namespace spate::hub::hearing {
namespace {

/// By the compiler's own conversion, as Half::from would take many seconds over a large model.
std::vector<uint16_t> to_halves(std::span<const float> numbers) {
  constexpr size_t kInTask = 1 << 17;
  std::vector<uint16_t> halves(numbers.size());
  run_in_parallel((numbers.size() + kInTask - 1) / kInTask, [&](size_t task) {
    for (size_t i = task * kInTask; i < std::min((task + 1) * kInTask, numbers.size()); ++i) {
      halves[i] = std::bit_cast<uint16_t>(static_cast<_Float16>(numbers[i]));
    }
  });
  return halves;
}

}  // namespace

uint64_t Loader::check(const std::string& name, const Shape& shape) {
  const Tensor& tensor = weights_.take(name, shape);
  if (!is_float(tensor.scalar)) fail("{} holds {}; it must be f32, f16 or bf16", name, tensor.dtype());
  return tensor.bytes.size() / bytes_of(tensor.scalar);
}

void Loader::write(const std::string& name, std::span<const float> numbers, const Buffer& to) {
  constexpr float kLargestHalf = 65504;
  const float largest = precision_ == Scalar::F16 ? kLargestHalf : std::numeric_limits<float>::max();
  const auto unfit = std::ranges::find_if_not(numbers, [&](float number) { return std::abs(number) <= largest; });
  if (unfit != numbers.end()) fail("{} holds {}, which is no finite {}", name, *unfit, name_of(precision_));
  if (precision_ == Scalar::F32) {
    space_.write(to, std::as_bytes(numbers));
  } else {
    const std::vector<uint16_t> halves = to_halves(numbers);
    space_.write(to, std::as_bytes(std::span(halves)));
  }
}

Buffer Loader::upload(const std::string& name, std::span<const float> numbers) {
  const Buffer buffer = space_.take(numbers.size() * bytes_of(precision_));
  write(name, numbers, buffer);
  return buffer;
}

Buffer Loader::stack(const std::vector<std::string>& names, const Shape& shape, const Edit& edit) {
  uint64_t each = 0;
  for (const std::string& name : names) each = check(name, shape) * bytes_of(precision_);
  const Buffer buffer = space_.take(each * names.size());
  if (space_.only_measures()) return buffer;
  for (size_t i = 0; i < names.size(); ++i) {
    std::vector<float> stored = numbers(names[i], shape);
    if (edit) stored = edit(std::move(stored));
    write(names[i], stored, buffer.view(i * each, each));
  }
  return buffer;
}

std::vector<Dense> Loader::pieces(const std::string& name, uint32_t rows, uint32_t columns, uint64_t most_bytes) {
  // So that each piece's products start on 16 bytes.
  constexpr uint64_t kRowUnit = 8;
  check(name, {rows, columns});
  const uint64_t row_bytes = uint64_t{columns} * bytes_of(precision_);
  const uint64_t at_once = std::max(most_bytes / row_bytes / kRowUnit, uint64_t{1}) * kRowUnit;
  const std::vector<float> stored = space_.only_measures() ? std::vector<float>() : numbers(name, {rows, columns});
  std::vector<Dense> result;
  for (uint64_t first = 0; first < rows; first += at_once) {
    const auto count = static_cast<uint32_t>(std::min(at_once, rows - first));
    result.push_back({.weights = space_.take(count * row_bytes), .outputs = count, .inputs = columns});
    if (space_.only_measures()) continue;
    write(name, std::span(stored).subspan(first * columns, size_t{count} * columns), result.back().weights);
  }
  return result;
}

Dense Loader::dense(const std::string& module, const Shape& shape, bool biased, const Edit& edit) {
  const std::string name = module + ".weight";
  return {.weights = stack({name}, shape, edit),
          .bias = biased ? stack({module + ".bias"}, {shape[0]}) : Buffer(),
          .outputs = static_cast<uint32_t>(shape[0]),
          .inputs = static_cast<uint32_t>(check(name, shape) / shape[0])};
}

void Loader::refuse_unread(std::string_view spare) const {
  for (const std::string& name : weights_.tensors().names()) {
    if (weights_.was_read(name) || name == spare || !(name.ends_with(".weight") || name.ends_with(".bias"))) continue;
    fail("{} has the tensor {}, for which config.json implies no use", weights_.tensors().origin(), name);
  }
}

Norm Loader::norm(const std::string& module, uint32_t width) {
  std::vector<float> both = numbers(module + ".weight", {width});
  both.append_range(numbers(module + ".bias", {width}));
  return upload_exactly(both);
}

}  // namespace spate::hub::hearing
