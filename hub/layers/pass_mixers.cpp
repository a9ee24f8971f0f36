// A pass's attention and DeltaNet.

#include <cmath>

#include "spate/hub/layers/pass.hpp"
#include "spate/kernels/attention/attention.hpp"

namespace spate::hub {

LinedUp LinedUp::in(Workspace& workspace, const AttentionShape& shape, Scalar scalar, uint32_t pages,
                    uint32_t most_tokens) {
  const uint32_t capacity = (pages * kPageTokens) + most_tokens;
  const uint64_t count = uint64_t{capacity} * shape.kv_heads * shape.stored_size();
  return {capacity, workspace.get("keys", count, scalar), workspace.get("values", count, scalar)};
}

void LinedUp::drop_from(Workspace& workspace) {
  workspace.drop("keys");
  workspace.drop("values");
}

Pass::Arguments Pass::head_arguments(const Attention& layer, const Cache::Pages& pages) const {
  return {{"keys", pages.keys},
          {"values", pages.values},
          {"pages", batch_.pages},
          {"pages_stride", batch_.pages_stride},
          {"kv_heads", layer.shape.kv_heads},
          {"head_size", layer.shape.head_size},
          {"active", batch_.active.value()},
          {"head_gains", layer.head_gains},
          {"frequencies", layer.frequencies},
          {"lags", batch_.lags},
          {"has_lags", batch_.lags ? 1U : 0U},
          {"sections", layer.sections},
          {"has_norms", layer.head_gains ? 1U : 0U},
          {"epsilon", layer.epsilon},
          {"turned_pairs", static_cast<uint32_t>(layer.frequencies.size())},
          {"heads", layer.shape.heads}};
}

void Pass::attend_in_step(const Attention& layer, const Cache::Pages& pages, const Projection& heads, const Buffer& y) {
  const AttentionShape& shape = layer.shape;
  const bool narrow = input_scalar() != Scalar::F32;
  const bool merges = plan_.shares > 1;
  const uint64_t shares = uint64_t{batch_.tokens} * shape.heads * plan_.shares;
  Arguments results{{"y", narrow ? Buffer() : y},
                    {"narrow_y", narrow ? y : Buffer()},
                    {"narrow", narrow ? 1U : 0U},
                    {"share_sums", merges ? workspace_.get("share sums", shares * shape.head_size) : Buffer()},
                    {"share_weights", merges ? workspace_.get("share weights", shares * 2) : Buffer()},
                    {"shares", plan_.shares}};

  Arguments arguments = head_arguments(layer, pages);
  arguments.append_range(results);
  arguments.insert(arguments.end(), {{"positions", batch_.positions},
                                     {"step", batch_.step.value()},
                                     {"scale", 1 / std::sqrt(static_cast<float>(shape.head_size))}});
  take_up("step_attention", plan_.scalar, heads, std::move(arguments));
  if (!merges) return;
  results.insert(results.end(), {{"heads", shape.heads},
                                 {"head_size", shape.head_size},
                                 {"tokens", batch_.tokens},
                                 {"active", batch_.active.value()}});
  launch(in(plan_.scalar), "ml", "merge_shares", results);
}

void Pass::attend_in_prompt(const Attention& layer, const Cache::Pages& pages, const Projection& heads,
                            const Buffer& y) {
  const AttentionShape& shape = layer.shape;
  const uint32_t stored = shape.stored_size();
  const Buffer queries = workspace_.get("queries", uint64_t{plan_.most_tokens} * shape.heads * stored, plan_.scalar);
  Arguments arguments = head_arguments(layer, pages);
  arguments.insert(arguments.end(), {{"queries", queries}, {"first_position", batch_.step.value()}});
  take_up("append_heads", plan_.scalar, heads, std::move(arguments));

  const auto [capacity, keys, values] =
      LinedUp::in(workspace_, shape, plan_.scalar, batch_.pages_stride, plan_.most_tokens);
  launch(in(plan_.scalar), "ml", "gather_pages",
         Arguments{{"keys", pages.keys},
                   {"values", pages.values},
                   {"pages", batch_.pages},
                   {"pages_stride", batch_.pages_stride},
                   {"kv_heads", shape.kv_heads},
                   {"head_size", shape.head_size},
                   {"lined_keys", keys},
                   {"lined_values", values},
                   {"capacity", capacity},
                   {"first_position", batch_.step.value()},
                   {"tokens", batch_.tokens},
                   {"active", batch_.active.value()}});

  // Splitting the keys would take new memory for each layer of each recording.
  Launch whole = in(plan_.scalar);
  whole.variant = "whole";
  kernels::attention(whole, {.q = {queries, shape.heads * stored, stored},
                             .k = {keys, stored, capacity * stored},
                             .v = {values, stored, capacity * stored},
                             .y = {y, kernels::padded(shape.heads * shape.head_size), shape.head_size},
                             .heads = shape.heads,
                             .kv_heads = shape.kv_heads,
                             .queries = batch_.tokens,
                             .keys = capacity,
                             .width = shape.head_size,
                             .causal = true,
                             .first_position = batch_.step});
}

void Pass::mix(const RmsNorm& norm, const Attention& layer) {
  const Cache::Pages pages = cache_.attention(attention_layers_++);
  const Projection heads = project(norm, layer.in);
  const uint32_t width = layer.out.columns;
  const Buffer y = input("attended", width);
  if (batch_.consecutive) {
    attend_in_prompt(layer, pages, heads, y);
  } else {
    attend_in_step(layer, pages, heads, y);
  }
  if (layer.gated) {
    take_up("gate_output", input_scalar(), heads, {{"y", y}, {"width", width}, {"first_gate", layer.in.rows - width}});
  }
  add_product(layer.out, y);
}

void Pass::mix(const RmsNorm& norm, const DeltaNet& layer) {
  const Cache::States& states = cache_.recurrent(recurrent_layers_++);
  const DeltaShape& shape = layer.shape;
  const Projection inputs = project(norm, layer.in);
  const Buffer y = input("recalled", shape.width());
  const Arguments both{{"positions", batch_.positions},
                       {"slots", batch_.slots},
                       {"step", batch_.step.value()},
                       {"active", batch_.active.value()},
                       {"consecutive", batch_.consecutive ? 1U : 0U},
                       {"key_heads", shape.key_heads},
                       {"key_size", shape.key_size},
                       {"value_heads", shape.value_heads},
                       {"value_size", shape.value_size},
                       {"mixed", workspace_.get("mixed", uint64_t{plan_.most_tokens} * shape.channels())}};
  Arguments convolution{{"taps", layer.taps}, {"history", states.history}};
  convolution.append_range(both);
  take_up("delta_convolution", Scalar::F32, inputs, std::move(convolution));

  Arguments rule{{"decays", layer.decays},        {"gain", layer.norm.gain},
                 {"state", states.state},         {"y", y},
                 {"epsilon", layer.norm.epsilon}, {"keys_in_turn", layer.keys_in_turn ? 1U : 0U}};
  rule.append_range(both);
  take_up("delta_rule", input_scalar(), inputs, std::move(rule));
  add_product(layer.out, y);
}

}  // namespace spate::hub
