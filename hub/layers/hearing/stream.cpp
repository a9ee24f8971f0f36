#include "spate/hub/layers/hearing/stream.hpp"

#include <algorithm>

#include "spate/kernels/attention/attention.hpp"
#include "spate/kernels/linear/linear.hpp"
#include "spate/kernels/listening/for_cpus.hpp"
#include "spate/kernels/listening/listening.hpp"

namespace spate::hub::hearing {
namespace {

/// Room for a product of few rows to be split over all of a large GPU.
constexpr uint64_t kLeastSums = 1 << 21;

bool on_cpu(const Launch& launch) { return launch.recorder.device().info().kind == DeviceKind::Cpu; }

/// The kernel needs rows to fill its lanes, and enough work to repay the seconds that it takes to compile.
bool goes_by_rows(const Launch& launch, uint32_t rows, const Dense& layer) {
  return on_cpu(launch) && rows >= 16 && layer.inputs % 4 == 0 && uint64_t{layer.inputs} * layer.outputs >= (1 << 16);
}

/// An operation's other implementations allocate for each dispatch.
Launch in_one_dispatch(Launch launch) {
  launch.variant = "whole";
  return launch;
}

}  // namespace

void project(const Launch& launch, const Buffer& x, uint32_t rows, const Dense& layer, const kernels::Operand& y,
             kernels::Activation activation) {
  const kernels::ProductShape shape{.m = rows, .n = layer.outputs, .k = layer.inputs};
  if (goes_by_rows(launch, rows, layer)) {
    kernels::product_by_rows(
        launch, {.a = x, .b = layer.weights, .y = y, .shape = shape, .bias = layer.bias, .activation = activation});
    return;
  }
  kernels::matmul(in_one_dispatch(launch), {.a = x,
                                            .b = layer.weights,
                                            .y = y,
                                            .shape = shape,
                                            .b_transposed = true,
                                            .bias = layer.bias,
                                            .activation = activation});
}

void attend(const Launch& launch, const Buffer& projected, const Buffer& y, uint32_t rows, uint32_t width,
            uint32_t heads) {
  const uint32_t head_size = width / heads;
  if (on_cpu(launch) && head_size == kernels::kHeadByRows) {
    kernels::attention_by_rows(launch, projected, y, rows, heads);
    return;
  }
  const Scalar precision = kernels::OperandChecker("attend", launch).scalar();
  const auto part = [&](uint64_t i) {
    return kernels::Operand(numbers_from(projected, i * width, precision), 3 * width, head_size);
  };
  kernels::attention(in_one_dispatch(launch), {.q = part(0),
                                               .k = part(1),
                                               .v = part(2),
                                               .y = {y, width, head_size},
                                               .heads = heads,
                                               .queries = rows,
                                               .keys = rows,
                                               .width = head_size});
}

StreamMemory::StreamMemory(Arena& arena, uint64_t rows, uint32_t width)
    : x(arena.of<float>(rows * width)),
      sums(arena.of<float>(std::max(rows * width, kLeastSums))),
      normed(arena.numbers(rows * width)) {}

void Stream::normalize(const Norm& norm) const {
  kernels::add_layer_norm(launch_, {.norm = norm, .x = memory_.x, .y = memory_.normed, .rows = rows_, .width = width_});
}

void Stream::join(const Buffer& input, const Dense& layer, const Joining& joining) const {
  const kernels::ProductShape shape{.m = rows_, .n = width_, .k = layer.inputs};
  uint32_t splits = 1;
  if (goes_by_rows(launch_, rows_, layer)) {
    kernels::product_by_rows(launch_, {.a = input, .b = layer.weights, .sums = memory_.sums, .shape = shape});
  } else {
    splits = kernels::matmul_in_splits(launch_, {.a = input, .b = layer.weights, .shape = shape, .sums = memory_.sums});
  }
  kernels::add_layer_norm(launch_, {.sums = memory_.sums,
                                    .splits = splits,
                                    .bias = layer.bias,
                                    .activation = joining.activation,
                                    .scale = joining.scale,
                                    .inner = joining.inner,
                                    .norm = joining.norm,
                                    .x = memory_.x,
                                    .y = memory_.normed,
                                    .rows = rows_,
                                    .width = width_});
}

}  // namespace spate::hub::hearing
