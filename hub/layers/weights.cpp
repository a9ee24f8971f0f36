#include "spate/hub/layers/weights.hpp"

#include <algorithm>
#include <cstring>

#include <fmt/ranges.h>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/base/parallel.hpp"

namespace spate::hub {
namespace {

template <typename Narrow>
std::vector<float> widened(std::span<const std::byte> bytes) {
  std::vector<float> numbers(bytes.size() / sizeof(Narrow));
  for (size_t i = 0; i < numbers.size(); ++i) {
    Narrow narrow;
    std::memcpy(&narrow.bits, &bytes[i * sizeof(Narrow)], sizeof narrow.bits);
    numbers[i] = narrow.value();
  }
  return numbers;
}

kernels::WeightType type_of(const Tensor& tensor) {
  if (const auto type = kernels::weight_type_named(tensor.dtype())) return *type;
  fail("{} holds {}; weights must be f32, f16, bf16 or quantised", tensor.name, tensor.dtype());
}

}  // namespace

uint64_t Linear::bytes() const {
  uint64_t total = 0;
  for (const kernels::Weights& part : parts) total += part.rows * kernels::row_bytes(part.type, columns);
  return total;
}

const Tensor& WeightLoader::take(const std::string& name, const std::vector<uint64_t>& shape) {
  const Tensor& tensor = tensors_.at(name);
  const auto squeezed = [](std::vector<uint64_t> extents) {
    std::erase(extents, 1);
    return extents;
  };
  if (squeezed(tensor.shape) != squeezed(shape)) {
    fail("{} has the shape {}, but {} implies {}", name, tensor.shape, settings_, shape);
  }
  read_.insert(name);
  return tensor;
}

std::vector<float> WeightLoader::numbers(const std::string& name, const std::vector<uint64_t>& shape) {
  const Tensor& tensor = take(name, shape);
  if (!is_float(tensor.scalar)) fail("{} holds {}; it must be f32, f16 or bf16", name, tensor.dtype());
  if (tensor.scalar == Scalar::F16) return widened<Half>(tensor.bytes);
  if (tensor.scalar == Scalar::BF16) return widened<BFloat16>(tensor.bytes);
  std::vector<float> numbers(tensor.bytes.size() / sizeof(float));
  std::memcpy(numbers.data(), tensor.bytes.data(), tensor.bytes.size());
  return numbers;
}

BufferOf<float> WeightLoader::upload(const std::vector<float>& numbers) const {
  const Buffer buffer = space_.take(std::span(numbers).size_bytes());
  space_.write(buffer, std::as_bytes(std::span(numbers)));
  return BufferOf<float>(buffer);
}

BufferOf<float> WeightLoader::upload_padded(std::vector<float> numbers) const {
  numbers.resize(kernels::padded(static_cast<uint32_t>(numbers.size())));
  return upload(numbers);
}

void WeightLoader::write_rows(const Part& part, const Tensor& tensor, const kernels::Weights& to, uint64_t first_row) {
  constexpr uint64_t kStagedBytes = 32 << 20;
  constexpr uint64_t kTaskBytes = 1 << 20;
  const uint64_t stored = tensor.bytes.size() / part.stored_rows;
  const uint64_t stride = kernels::row_bytes(to.type, to.columns);
  const uint64_t at_once = std::max<uint64_t>(kStagedBytes / stride, 1);
  const uint64_t in_task = std::max<uint64_t>(kTaskBytes / stride, 1);
  for (uint64_t first = 0; first < part.rows; first += at_once) {
    const uint64_t count = std::min(at_once, part.rows - first);
    staged_.resize(std::max(staged_.size(), count * stride));
    const auto lay_out = [&](uint64_t i) {
      const auto row = static_cast<uint32_t>(first + i);
      kernels::lay_out_row(to.type, to.columns,
                           tensor.bytes.subspan((part.source_row ? part.source_row(row) : row) * stored, stored),
                           std::span(staged_).subspan(i * stride, stride));
    };
    // One row shows here whether the sizes agree, since the tasks must not throw.
    lay_out(0);
    run_in_parallel((count + in_task - 1) / in_task, [&](size_t task) {
      for (uint64_t i = task * in_task; i < std::min((task + 1) * in_task, count); ++i) lay_out(i);
    });
    finish();
    leaving_.swap(staged_);
    copy_ = space_.begin_write(to.words.view((first_row + first) * stride, count * stride),
                               std::span(leaving_).first(count * stride));
  }
}

void WeightLoader::finish() {
  if (copy_.valid()) copy_.get();
}

Linear WeightLoader::stack(const std::vector<Part>& parts, uint32_t columns, Buffer (WeightSpace::*place)(uint64_t)) {
  Linear linear{.columns = columns};
  std::vector<const Tensor*> matrices;
  std::vector<float> bias;
  for (const Part& part : parts) {
    matrices.push_back(&take(part.name + ".weight", {part.stored_rows, columns}));
    const kernels::WeightType type = type_of(*matrices.back());
    if (linear.parts.empty() || linear.parts.back().type != type)
      linear.parts.push_back({.type = type, .columns = columns});
    all_f32_ &= type == kernels::WeightType::F32;

    const uint64_t numbers_so_far = (uint64_t{linear.rows} + part.rows) * kernels::padded(columns);
    if (numbers_so_far > UINT32_MAX)
      fail("{} makes {} numbers; the kernels index at most 2^32", part.name, numbers_so_far);
    if (part.biased) {
      const std::vector<float> own = numbers(part.name + ".bias", {part.stored_rows});
      bias.resize(linear.rows + part.rows);
      for (uint32_t i = 0; i < part.rows; ++i) bias[linear.rows + i] = own[part.source_row ? part.source_row(i) : i];
    }
    linear.parts.back().rows += part.rows;
    linear.rows += part.rows;
  }

  size_t next = 0;
  for (kernels::Weights& weights : linear.parts) {
    weights.words = BufferOf<uint32_t>((space_.*place)(weights.rows * kernels::row_bytes(weights.type, columns)));
    if (space_.only_measures()) continue;
    for (uint64_t row = 0; row < weights.rows; row += parts[next++].rows) {
      write_rows(parts[next], *matrices[next], weights, row);
    }
  }
  if (!bias.empty()) {
    bias.resize(linear.rows);
    linear.bias = upload_padded(std::move(bias));
  }
  return linear;
}

}  // namespace spate::hub
