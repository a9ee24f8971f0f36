// y = row `token` of a table whose rows start `stride` numbers apart. One invocation takes one number.

import attributes;
import storage;

struct Arguments {
  uint columns;
  uint stride;
  uint token;
};

ByteAddressBuffer table;
RWStructuredBuffer<float> y;
[[vk::push_constant]] Arguments arguments;

uint place(uint column) { return arguments.token * arguments.stride + column; }

[kernel_name("embedding")] [domain("ml")] [dtype("f32")]
[shader("compute")] [numthreads(256, 1, 1)]
void embedding_f32(uint3 id : SV_DispatchThreadID) {
  if (id.x < arguments.columns) y[id.x] = load_f32(table, place(id.x));
}

[kernel_name("embedding")] [domain("ml")] [dtype("f16")]
[shader("compute")] [numthreads(256, 1, 1)]
void embedding_f16(uint3 id : SV_DispatchThreadID) {
  if (id.x < arguments.columns) y[id.x] = load_f16(table, place(id.x));
}

[kernel_name("embedding")] [domain("ml")] [dtype("bf16")]
[shader("compute")] [numthreads(256, 1, 1)]
void embedding_bf16(uint3 id : SV_DispatchThreadID) {
  if (id.x < arguments.columns) y[id.x] = load_bf16(table, place(id.x));
}
