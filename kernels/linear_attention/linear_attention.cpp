#include "spate/kernels/linear_attention/linear_attention.hpp"

#include <algorithm>

#include "linear_attention_kernels.hpp"

namespace spate::kernels {
namespace {

/// How many workgroups share the tokens of one head. Each writes a summary, so each should read much more than that.
uint32_t parts_for(const LinearAttentionArguments& arguments, const DeviceInfo& device) {
  constexpr uint32_t kFewestTokens = 128;
  constexpr uint32_t kWorkgroupsEach = 8;
  const uint64_t wanted = ceil_div(uint64_t{kWorkgroupsEach} * workgroups_to_fill(device), arguments.heads);
  return std::min(wanted, ceil_div(arguments.tokens, std::max(kFewestTokens, arguments.head_size)));
}

}  // namespace

void relu_linear_attention(const Launch& launch, const LinearAttentionArguments& arguments) {
  const uint32_t tokens = arguments.tokens;
  const uint32_t heads = arguments.heads;
  const uint32_t head_size = arguments.head_size;
  const OperandChecker check("relu_linear_attention", launch);
  check.sizes({{"tokens", tokens}, {"heads", heads}, {"head_size", head_size}});
  check.indexable("y", {.layers = tokens, .rows = heads, .columns = head_size});
  const Extent extent{.rows = tokens, .columns = heads * head_size};
  const Operand queries = check.input("queries", arguments.queries, extent);
  const Operand keys = check.input("keys", arguments.keys, extent);
  const Operand values = check.input("values", arguments.values, extent);
  const Operand y = check.output("y", arguments.y, extent);

  Device& device = launch.recorder.device();
  const uint32_t parts = parts_for(arguments, device.info());
  check.indexable("the summaries", {.layers = parts * heads, .rows = head_size + 1, .columns = head_size});
  const uint32_t count = heads * (head_size + 1) * head_size;
  const auto summaries = device.allocate<float>(uint64_t{parts} * count);

  ml::linear_attention_summarize(launch, {.tokens = tokens,
                                          .heads = heads,
                                          .head_size = head_size,
                                          .keys = keys.buffer,
                                          .values = values.buffer,
                                          .summaries = summaries,
                                          .key_stride = keys.row_stride,
                                          .value_stride = values.row_stride,
                                          .parts = parts});
  if (parts > 1) {
    ml::linear_attention_join({.recorder = launch.recorder, .registry = launch.registry, .dtype = "f32"},
                              {.summaries = summaries, .count = count, .parts = parts});
  }
  ml::linear_attention_apply(launch, {.tokens = tokens,
                                      .heads = heads,
                                      .head_size = head_size,
                                      .queries = queries.buffer,
                                      .summaries = summaries,
                                      .y = y.buffer,
                                      .query_stride = queries.row_stride,
                                      .y_stride = y.row_stride,
                                      .epsilon = arguments.epsilon});
}

}  // namespace spate::kernels
