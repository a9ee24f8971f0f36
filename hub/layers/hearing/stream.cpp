#include "spate/hub/layers/hearing/stream.hpp"

#include <algorithm>

#include "spate/kernels/linear/linear.hpp"
#include "spate/kernels/listening/listening.hpp"

namespace spate::hub::hearing {
namespace {

/// Room for a product of few rows to be split over all of a large GPU.
constexpr uint64_t kLeastSums = 1 << 21;

}  // namespace

void project(const Launch& launch, const Buffer& x, uint32_t rows, const Dense& layer, const kernels::Operand& y,
             kernels::Activation activation) {
  // The other implementations allocate for each dispatch.
  Launch whole = launch;
  whole.variant = "whole";
  kernels::matmul(whole, {.a = x,
                          .b = layer.weights,
                          .y = y,
                          .shape = {.m = rows, .n = layer.outputs, .k = layer.inputs},
                          .b_transposed = true,
                          .bias = layer.bias,
                          .activation = activation});
}

StreamMemory::StreamMemory(Arena& arena, uint64_t rows, uint32_t width)
    : x(arena.of<float>(rows * width)),
      sums(arena.of<float>(std::max(rows * width, kLeastSums))),
      normed(arena.numbers(rows * width)) {}

void Stream::normalize(const Norm& norm) const {
  kernels::add_layer_norm(launch_, {.norm = norm, .x = memory_.x, .y = memory_.normed, .rows = rows_, .width = width_});
}

void Stream::join(const Buffer& input, const Dense& layer, const Joining& joining) const {
  const uint32_t splits = kernels::matmul_in_splits(
      launch_,
      {.a = input, .b = layer.weights, .shape = {.m = rows_, .n = width_, .k = layer.inputs}, .sums = memory_.sums});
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
