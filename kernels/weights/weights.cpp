#include "spate/kernels/weights/weights.hpp"

#include <algorithm>

#include "spate/kernels/common/operand.hpp"
#include "weights_kernels.hpp"

namespace spate::kernels {
namespace {

/// By name, since the kernels of three operations take these.
void launch_matvec(Launch& launch, std::string_view operation, const Weights& weights, const MatvecOperands& operands) {
  launch.dtype = dtype_of(weights.type);
  std::vector<Argument> arguments{{"weights", weights.words},
                                  {"rows", weights.rows},
                                  {"columns", weights.columns},
                                  {"x", operands.x},
                                  {"bias", operands.bias},
                                  {"y", operands.y},
                                  {"has_bias", operands.bias ? 1U : 0U},
                                  {"tokens", operands.tokens},
                                  {"y_stride", operands.y_stride},
                                  {"may_round", operands.may_round ? 1U : 0U}};
  if (operation != "matvec_add") {
    arguments.emplace_back("gain", operands.gain);
    arguments.emplace_back("epsilon", operands.epsilon);
  }
  spate::launch(launch, "ml", operation, arguments);
}

}  // namespace

void embed(Launch launch, const Weights& table, const BufferOf<uint32_t>& ids, uint32_t tokens,
           const BufferOf<float>& y) {
  launch.dtype = dtype_of(table.type);
  // Slang can't declare a grid. A variant with none gets an invocation for each number.
  const Query query{.domain = "ml", .kernel_name = "embedding", .variant = launch.variant, .dtype = launch.dtype};
  const Kernel chosen = launch.registry.select(query, launch.recorder.device().info());
  const auto groups = static_cast<uint32_t>(ceil_div(padded(table.columns), chosen.info().workgroup_size[0]));
  if (!chosen.info().grid) launch.groups = {groups, tokens, 1};
  ml::embedding(
      launch,
      {.weights = table.words, .ids = ids, .y = y, .rows = table.rows, .columns = table.columns, .tokens = tokens});
}

void expand(Launch launch, const Weights& weights, Scalar scalar, const Buffer& y) {
  launch.dtype = dtype_of(weights.type);
  ml::expand_weights(launch, {.weights = weights.words,
                              .rows = weights.rows,
                              .columns = weights.columns,
                              .y = BufferOf<uint32_t>(y),
                              .narrow = scalar == Scalar::F16 ? 1U : 0U});
}

void matvec_add(Launch launch, const Weights& weights, const MatvecOperands& operands) {
  launch_matvec(launch, "matvec_add", weights, operands);
}

void norm_matvec(Launch launch, const Weights& weights, const MatvecOperands& operands) {
  launch_matvec(launch, "norm_matvec", weights, operands);
}

void norm_swiglu(Launch launch, const Weights& weights, const MatvecOperands& operands) {
  launch_matvec(launch, "norm_swiglu", weights, operands);
}

void batch_product(Launch launch, const Weights& weights, const BatchOperands& operands) {
  launch.dtype = dtype_of(weights.type);
  ml::batch_product(launch, {.weights = weights.words,
                             .rows = weights.rows,
                             .columns = weights.columns,
                             .x = BufferOf<uint32_t>(operands.x),
                             .sums = operands.sums,
                             .tokens = operands.tokens,
                             .splits = operands.splits,
                             .sums_stride = operands.sums_stride});
}

uint32_t batch_splits(const DeviceInfo& device, uint32_t rows, uint32_t columns) {
  constexpr uint32_t kTileRows = 64;
  constexpr uint32_t kLeastColumns = 256;
  constexpr uint32_t kMostSplits = 8;
  const uint64_t wanted = uint64_t{4} * workgroups_to_fill(device) / ceil_div(rows, kTileRows);
  return static_cast<uint32_t>(std::clamp<uint64_t>(wanted, 1, std::clamp(columns / kLeastColumns, 1U, kMostSplits)));
}

}  // namespace spate::kernels
