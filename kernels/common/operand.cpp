#include "spate/kernels/common/operand.hpp"

#include <algorithm>

#include "spate/compiler/base/fail.hpp"

namespace spate::kernels {
namespace {

/// Kernels index in 32 bits, and may look a tile past the end.
constexpr uint64_t kMostElements = (uint64_t{1} << 32) - (1 << 16);

Scalar float_scalar(std::string_view operation, const std::string& dtype) {
  const std::optional<Scalar> scalar = scalar_named(dtype);
  if (!scalar || !is_float(*scalar)) fail("{}: the launch's dtype is {:?}, not f32, f16 or bf16", operation, dtype);
  return *scalar;
}

}  // namespace

OperandChecker::OperandChecker(std::string_view operation, const Launch& launch)
    : operation_(operation), scalar_(float_scalar(operation, launch.dtype)) {}

void OperandChecker::sizes(std::initializer_list<std::pair<std::string_view, uint32_t>> named) const {
  for (const auto& [name, size] : named) {
    if (size == 0) fail("{}: {} is 0", operation_, name);
  }
}

void OperandChecker::indexable(std::string_view name, Extent extent) const {
  if (uint64_t{extent.rows} * extent.columns <= kMostElements / extent.layers) return;
  fail("{}: {} spans {} x {} x {} elements, and a kernel can index {}", operation_, name, extent.layers, extent.rows,
       extent.columns, kMostElements);
}

Operand OperandChecker::input(std::string_view name, Operand operand, Extent extent) const {
  if (operand.row_stride == 0) operand.row_stride = extent.columns;
  if (operand.row_stride < extent.columns)
    fail("{}: the rows of {} are {} long, but {} apart", operation_, name, extent.columns, operand.row_stride);

  indexable(name, {.rows = extent.rows, .columns = operand.row_stride});
  if (operand.layer_stride == 0 || extent.layers == 1) operand.layer_stride = extent.rows * operand.row_stride;
  indexable(name, {.rows = extent.layers, .columns = operand.layer_stride});

  const uint64_t reach = (uint64_t{extent.layers - 1} * operand.layer_stride) +
                         (uint64_t{extent.rows - 1} * operand.row_stride) + extent.columns;
  if (reach > kMostElements)
    fail("{}: {} spans {} elements, and a kernel can index {}", operation_, name, reach, kMostElements);
  const uint64_t held = operand.buffer.bytes() / bytes_of(scalar_);
  if (held < reach) {
    fail("{}: {} has {} elements of {}, but {} x {} x {} with strides {} and {} needs {}", operation_, name, held,
         name_of(scalar_), extent.layers, extent.rows, extent.columns, operand.layer_stride, operand.row_stride, reach);
  }
  operand.buffer = operand.buffer.view(0, reach * bytes_of(scalar_));
  return operand;
}

Operand OperandChecker::output(std::string_view name, Operand operand, Extent extent) const {
  operand = input(name, std::move(operand), extent);
  const auto span = [&](uint64_t count, uint32_t stride) { return ((count - 1) * stride) + extent.columns; };
  const bool stacked = operand.layer_stride >= span(extent.rows, operand.row_stride);
  const bool interleaved =
      operand.layer_stride >= extent.columns && operand.row_stride >= span(extent.layers, operand.layer_stride);
  if (!stacked && !interleaved) {
    fail("{}: the layers of {} overlap: it is {} x {} x {} with strides {} and {}", operation_, name, extent.layers,
         extent.rows, extent.columns, operand.layer_stride, operand.row_stride);
  }
  return operand;
}

Buffer OperandChecker::optional(std::string_view name, const Buffer& buffer, uint32_t count) const {
  return buffer ? input(name, buffer, {.columns = count}).buffer : buffer;
}

Launch in_any_variant(Launch launch) {
  launch.variant.clear();
  return launch;
}

uint32_t workgroups_to_fill(const DeviceInfo& device) {
  // A guess that is too high costs less than one that is too low.
  constexpr uint32_t kLargeGpu = 128;
  if (device.kind == DeviceKind::Cpu) return 1;
  return device.multiprocessors != 0 ? device.multiprocessors : kLargeGpu;
}

}  // namespace spate::kernels
