#pragma once

#include "spate/hub/layers/weights.hpp"
#include "spate/runtime/registry/registry.hpp"

namespace spate::hub {

/// Activations are f32, padded with zeros as the kernels want.
using Vector = BufferOf<float>;
Vector zero_vector(Device& device, uint32_t size);

struct AttentionShape {
  uint32_t heads = 0;
  uint32_t kv_heads = 0;
  uint32_t head_size = 0;
};

/// One layer's keys and values.
struct KvCache {
  KvCache(Device& device, const AttentionShape& attention, uint32_t positions);

  AttentionShape shape;
  uint32_t capacity;
  BufferOf<float> keys;
  BufferOf<float> values;
};

/// Records the layers that one token goes through. Results are written to the last argument.
class TokenPass {
 public:
  TokenPass(Recorder& recorder, const Registry& registry, const Uniform<uint32_t>& position)
      : recorder_(recorder), registry_(registry), position_(position) {}

  void embed(const Linear& table, const Uniform<uint32_t>& token, const Vector& y) const;
  /// y = linear(norm(x))
  void project(const RmsNorm& norm, const Linear& linear, const Vector& x, const Vector& y) const;
  /// y += linear(x)
  void project_onto(const Linear& linear, const Vector& x, const Vector& y) const;
  /// y = silu(gate) * up, where [gate | up] = linear(norm(x))
  void swiglu(const RmsNorm& norm, const Linear& gate_up, const Vector& x, const Vector& y) const;
  /// [queries | keys | values] = linear(norm(x)), rotated; the keys and values join the cache.
  void rotary_qkv(const RmsNorm& norm, const Linear& qkv, const BufferOf<float>& rotations, const Vector& x,
                  const KvCache& cache, const Vector& queries) const;
  void attend(const Vector& queries, const KvCache& cache, const Vector& y) const;

 private:
  Launch in(Scalar dtype) const;

  Recorder& recorder_;
  const Registry& registry_;
  Uniform<uint32_t> position_;
};

}  // namespace spate::hub
