#include "spate/kernels/attention/attention.hpp"

#include <algorithm>
#include <cmath>

#include "attention_kernels.hpp"
#include "spate/compiler/base/fail.hpp"
#include "spate/runtime/registry/ways.hpp"

namespace spate::kernels {
namespace {

constexpr uint32_t kLeastKeysOfSplit = 128;
// Within these, the score that stands for a masked key stays finite.
constexpr float kSmallestScale = 1e-7F;
constexpr float kLargestScale = 1e7F;

/// With the defaults filled in, and the operands checked.
AttentionArguments checked(const Launch& launch, AttentionArguments given) {
  const OperandChecker check("attention", launch);
  check.sizes({{"heads", given.heads}, {"queries", given.queries}, {"keys", given.keys}, {"width", given.width}});
  if (given.kv_heads == 0) given.kv_heads = given.heads;
  if (given.heads % given.kv_heads != 0)
    fail("attention: {} heads can't share {} heads of keys evenly", given.heads, given.kv_heads);

  const float scale = given.scale.value_or(1 / std::sqrt(static_cast<float>(given.width)));
  if (std::isnan(scale) || scale < kSmallestScale || scale > kLargestScale)
    fail("attention: the scale is {}, and must be from {} to {}", scale, kSmallestScale, kLargestScale);
  given.scale = scale;

  if (given.first_position && !given.causal) fail("attention: first_position is given, but the attention isn't causal");
  if (given.causal && !given.first_position) {
    if (given.queries > given.keys)
      fail("attention: {} causal queries have only {} keys, and no first_position", given.queries, given.keys);
    given.first_position = given.keys - given.queries;
  }

  given.q = check.input("q", given.q, {given.heads, given.queries, given.width});
  given.k = check.input("k", given.k, {given.kv_heads, given.keys, given.width});
  given.v = check.input("v", given.v, {given.kv_heads, given.keys, given.width});
  given.y = check.output("y", given.y, {given.heads, given.queries, given.width});
  return given;
}

/// One token's heads that share their keys become the queries of one head, so each key is read once.
void fold_heads(AttentionArguments& work) {
  work.queries = work.heads / work.kv_heads;
  work.heads = work.kv_heads;
  for (Operand* operand : {&work.q, &work.y}) {
    operand->row_stride = operand->layer_stride;
    operand->layer_stride *= work.queries;
  }
}

struct AttentionPlan {
  uint32_t position_step = 1;
  uint32_t splits = 1;
  uint32_t groups_to_fill = 0;
};

void record(const Launch& launch, const AttentionArguments& work, AttentionPlan plan) {
  BufferOf<float> partials;
  BufferOf<float> weights;
  if (plan.splits > 1) {
    const uint64_t rows = uint64_t{plan.splits} * work.heads * work.queries;
    partials = launch.recorder.device().allocate<float>(rows * work.width);
    weights = launch.recorder.device().allocate<float>(rows);
  }
  ml::attention(launch, {.y = work.y.buffer,
                         .partials = partials,
                         .weights = weights,
                         .heads = work.heads,
                         .queries = work.queries,
                         .width = work.width,
                         .y_stride = work.y.row_stride,
                         .y_head_stride = work.y.layer_stride,
                         .splits = plan.splits,
                         .q = work.q.buffer,
                         .k = work.k.buffer,
                         .v = work.v.buffer,
                         .kv_heads = work.kv_heads,
                         .keys = work.keys,
                         .q_stride = work.q.row_stride,
                         .q_head_stride = work.q.layer_stride,
                         .k_stride = work.k.row_stride,
                         .k_head_stride = work.k.layer_stride,
                         .v_stride = work.v.row_stride,
                         .v_head_stride = work.v.layer_stride,
                         .causal = work.causal ? 1U : 0U,
                         .first_position = work.first_position.value_or(0U),
                         .position_step = plan.position_step,
                         .scale = work.scale.value_or(1),
                         .groups_to_fill = plan.groups_to_fill});
  if (plan.splits == 1) return;
  ml::attention_merge(in_any_variant(launch), {.y = work.y.buffer,
                                               .partials = partials,
                                               .weights = weights,
                                               .heads = work.heads,
                                               .queries = work.queries,
                                               .width = work.width,
                                               .y_stride = work.y.row_stride,
                                               .y_head_stride = work.y.layer_stride,
                                               .splits = plan.splits});
}

}  // namespace

void attention(const Launch& launch, const AttentionArguments& arguments) {
  AttentionArguments work = checked(launch, arguments);
  const uint32_t step = work.queries == 1 ? 0 : 1;
  if (work.queries == 1) fold_heads(work);

  const uint32_t fill = workgroups_to_fill(launch.recorder.device().info());
  const uint64_t groups = work.heads * ceil_div(work.queries, 64);
  const auto splits =
      static_cast<uint32_t>(std::min<uint64_t>(uint64_t{2} * fill / groups, work.keys / kLeastKeysOfSplit));
  launch_one_of(launch, "attention",
                {{"heads", work.heads}, {"queries", work.queries}, {"keys", work.keys}, {"width", work.width}},
                {{.name = "whole", .record = [&](const Launch& way) { record(way, work, {step, 1, fill}); }},
                 {.name = "split_keys",
                  .applies = work.keys > kLeastKeysOfSplit && groups * work.width < (1 << 20),
                  .favoured = groups < fill * 3 / 4 && splits > 2,
                  .record = [&](const Launch& way) { record(way, work, {step, std::max(splits, 2U), fill}); }},
                 {.name = "largest_tiles", .record = [&](const Launch& way) { record(way, work, {step, 1, 0}); }}});
}

}  // namespace spate::kernels
