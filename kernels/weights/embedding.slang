// Each token's row of y is the row of the weights that its id names. One invocation takes one number.
//
// An id past the end takes the last row: a step may be queued before the host has seen that the last one drew no token.

import attributes;
import storage;

struct Arguments {
  uint rows;
  uint columns;
  uint tokens;
};

ByteAddressBuffer weights;
StructuredBuffer<uint> ids;
RWStructuredBuffer<float> y;
[[vk::push_constant]] Arguments arguments;

uint stride() { return (arguments.columns + 31) / 32 * 32; }
bool inside(uint3 id) { return id.x < stride() && id.y < arguments.tokens; }
uint from(uint3 id) { return min(ids[id.y], arguments.rows - 1) * stride() + id.x; }
uint to(uint3 id) { return id.y * stride() + id.x; }

[kernel_name("embedding")] [domain("ml")] [dtype("f32")]
[shader("compute")] [numthreads(256, 1, 1)]
void embedding_f32(uint3 id : SV_DispatchThreadID) {
  if (inside(id)) y[to(id)] = load_f32(weights, from(id));
}

[kernel_name("embedding")] [domain("ml")] [dtype("f16")]
[shader("compute")] [numthreads(256, 1, 1)]
void embedding_f16(uint3 id : SV_DispatchThreadID) {
  if (inside(id)) y[to(id)] = load_f16(weights, from(id));
}

[kernel_name("embedding")] [domain("ml")] [dtype("bf16")]
[shader("compute")] [numthreads(256, 1, 1)]
void embedding_bf16(uint3 id : SV_DispatchThreadID) {
  if (inside(id)) y[to(id)] = load_bf16(weights, from(id));
}
