#include "spate/hub/layers/token_pass.hpp"

#include <cmath>

#include "attention_kernels.hpp"
#include "linear_kernels.hpp"
#include "spate/compiler/base/fail.hpp"
#include "spate/kernels/operations.hpp"

namespace spate::hub {
namespace {

namespace ml = kernels::ml;

BufferOf<uint32_t> words(const Linear& linear) { return BufferOf<uint32_t>(linear.weights); }
uint32_t has_bias(const Linear& linear) { return linear.bias ? 1 : 0; }

}  // namespace

Vector zero_vector(Device& device, uint32_t size) { return device.upload(std::vector<float>(kernels::padded(size))); }

KvCache::KvCache(Device& device, const AttentionShape& attention, uint32_t positions)
    : shape(attention), capacity(positions) {
  const uint64_t count = uint64_t{shape.kv_heads} * shape.head_size * capacity;
  if (count > UINT32_MAX)
    fail("a context of {} tokens needs {} keys a layer; the kernels index at most 2^32", capacity, count);
  keys = device.allocate<float>(count);
  values = device.allocate<float>(count);
}

Launch TokenPass::in(Scalar dtype) const {
  return {.recorder = recorder_, .registry = registry_, .dtype = std::string(name_of(dtype))};
}

void TokenPass::embed(const Linear& table, const Uniform<uint32_t>& token, const Vector& y) const {
  kernels::embed(in(table.dtype), {.table = table.weights, .y = y, .columns = table.columns, .token = token});
}

void TokenPass::project(const RmsNorm& norm, const Linear& linear, const Vector& x, const Vector& y) const {
  ml::norm_matvec(in(linear.dtype), {.x = x,
                                     .weights = words(linear),
                                     .bias = linear.bias,
                                     .has_bias = has_bias(linear),
                                     .columns = linear.columns,
                                     .y = y,
                                     .rows = linear.rows,
                                     .gain = norm.gain,
                                     .epsilon = norm.epsilon});
}

void TokenPass::project_onto(const Linear& linear, const Vector& x, const Vector& y) const {
  ml::matvec_add(in(linear.dtype), {.x = x,
                                    .weights = words(linear),
                                    .bias = linear.bias,
                                    .has_bias = has_bias(linear),
                                    .columns = linear.columns,
                                    .y = y,
                                    .rows = linear.rows});
}

void TokenPass::swiglu(const RmsNorm& norm, const Linear& gate_up, const Vector& x, const Vector& y) const {
  ml::norm_swiglu(in(gate_up.dtype), {.x = x,
                                      .weights = words(gate_up),
                                      .bias = gate_up.bias,
                                      .has_bias = has_bias(gate_up),
                                      .columns = gate_up.columns,
                                      .gain = norm.gain,
                                      .epsilon = norm.epsilon,
                                      .y = y,
                                      .width = gate_up.rows / 2});
}

void TokenPass::rotary_qkv(const RmsNorm& norm, const Linear& qkv, const BufferOf<float>& rotations, const Vector& x,
                           const KvCache& cache, const Vector& queries) const {
  ml::norm_qkv_rotary(in(qkv.dtype), {.x = x,
                                      .weights = words(qkv),
                                      .bias = qkv.bias,
                                      .has_bias = has_bias(qkv),
                                      .columns = qkv.columns,
                                      .gain = norm.gain,
                                      .epsilon = norm.epsilon,
                                      .rotations = rotations,
                                      .queries = queries,
                                      .keys = cache.keys,
                                      .values = cache.values,
                                      .heads = cache.shape.heads,
                                      .kv_heads = cache.shape.kv_heads,
                                      .head_size = cache.shape.head_size,
                                      .capacity = cache.capacity,
                                      .position = position_});
}

void TokenPass::attend(const Vector& queries, const KvCache& cache, const Vector& y) const {
  ml::decode_attention(in(Scalar::F32), {.queries = queries,
                                         .keys = cache.keys,
                                         .values = cache.values,
                                         .y = y,
                                         .heads = cache.shape.heads,
                                         .kv_heads = cache.shape.kv_heads,
                                         .head_size = cache.shape.head_size,
                                         .capacity = cache.capacity,
                                         .position = position_,
                                         .scale = 1 / std::sqrt(static_cast<float>(cache.shape.head_size))});
}

}  // namespace spate::hub
