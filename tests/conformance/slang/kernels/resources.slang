// The ways in which a kernel finds its buffers.
import storage;

struct Gain { float scale; float2 range; };
struct Handles {
  StructuredBuffer<float>.Handle x;
  DescriptorHandle<RWStructuredBuffer<float>> y;
  ConstantBuffer<Gain>.Handle gain;
};

void amplify(RWStructuredBuffer<float> to, StructuredBuffer<float> from, Gain gain, uint i) {
  to[i] = clamp(from[i] * gain.scale, gain.range.x, gain.range.y);
}

[shader("compute")] [numthreads(4, 1, 1)]
void handles(uniform Handles given, uint i : SV_DispatchThreadID) {
  amplify(given.y, given.x, *given.gain, i);
}

[[vk::binding(0, 1)]] RWStructuredBuffer<float> heap[];

struct View {
  uint buffer;
  uint step;
  __init(uint index, uint by) { buffer = index; step = by; }
  __subscript(uint i) -> float {
    get { return heap[NonUniformResourceIndex(buffer)][i * step]; }
    [nonmutating] set { heap[buffer][i * step] = newValue; }
  }
};

[shader("compute")] [numthreads(4, 1, 1)]
void heap_views(uniform uint2 slots, uint i : SV_DispatchThreadID) {
  let from = View(slots.x, 2);
  let to = View(slots.y, 1);
  to[i] = from[i] + 1;
}

RWStructuredBuffer<int> bins[3];

[shader("compute")] [numthreads(6, 1, 1)]
void scatter(uint t : SV_GroupIndex) {
  bins[t % 3][1 + t / 3] += t * 10;
  InterlockedAdd(bins[t / 2][0], t);
}

struct Layer {
  StructuredBuffer<float> weights;
  float bias;
  float apply(float value, uint i) { return value * weights[i] + bias; }
};
ParameterBlock<Layer> first;
ParameterBlock<Layer> second;

[shader("compute")] [numthreads(4, 1, 1)]
void layers(uniform RWStructuredBuffer<float> y, uint i : SV_DispatchThreadID) {
  y[i] = second.apply(first.apply(y[i], i), i);
}

struct Node { float3 position; int next; };
struct Rows {
  float* data;
  uint width;
  __init(float* start, uint columns) { data = start; width = columns; }
  float* row(uint index) { return data + index * width; }
};

[shader("compute")] [numthreads(2, 1, 1)]
void pointers(uniform float* x, uniform Node* nodes, uniform uint64_t total, uint t : SV_GroupIndex) {
  float sum = 0;
  float* at = Rows(x, 3).row(t);
  for (uint i = 0; i < 3; ++i, ++at) sum += *at;
  nodes[t].position.y = sum + at[-1];
  InterlockedAdd(*(int*)(total + 4), (nodes + t)->next);
}

[shader("compute")] [numthreads(8, 1, 1)]
void lengths(uniform StructuredBuffer<float2> x, uniform RWByteAddressBuffer y, uint i : SV_DispatchThreadID) {
  uint count, stride, bytes;
  x.GetDimensions(count, stride);
  y.GetDimensions(bytes);
  if (i < count) y.Store<float>(i * 4, x[i].y + stride + bytes);
}

// Neighbours share each word, and read their own halves of it in three ways.
[shader("compute")] [numthreads(8, 1, 1)]
void halves_in_place(uniform RWByteAddressBuffer y, uint i : SV_DispatchThreadID) {
  let by_hand = f16tof32(load_u32(y, i / 2) >> (i % 2 * 16));
  store_f16(y, i, load_f16(y, i) + by_hand + f16tof32(y.Load<uint16_t>(i * 2)));
}
