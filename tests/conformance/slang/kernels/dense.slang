// Products and filters.
import attributes;

[kernel_name("matmul")] [dtype("f32, f16, i32")]
[shader("compute")] [numthreads(Tile, Tile, 1)]
void matmul<T : IArithmetic, let Tile : int = 8>(uniform StructuredBuffer<T> a, uniform StructuredBuffer<T> b,
                                                 uniform RWStructuredBuffer<T> c, uniform uint3 size,
                                                 uint3 id : SV_DispatchThreadID, uint3 local : SV_GroupThreadID) {
  static groupshared T left[Tile][Tile + 1];
  static groupshared T right[Tile][Tile];
  T sum = T(0);
  for (uint start = 0; start < size.z; start += Tile) {
    left[local.y][local.x] = id.y < size.x && start + local.x < size.z ? a[id.y * size.z + start + local.x] : T(0);
    right[local.y][local.x] = id.x < size.y && start + local.y < size.z ? b[(start + local.y) * size.y + id.x] : T(0);
    GroupMemoryBarrierWithGroupSync();
    for (int k = 0; k < Tile; ++k) sum = sum + left[local.y][k] * right[k][local.x];
    GroupMemoryBarrierWithGroupSync();
  }
  if (id.y < size.x && id.x < size.y) c[id.y * size.y + id.x] = sum;
}

interface IFormat {
  static float load(ByteAddressBuffer data, uint index);
}
// Blocks of a float scale and eight signed nibbles.
struct q4 : IFormat {
  static float load(ByteAddressBuffer data, uint index) {
    let block = data.Load2(index / 8 * 8);
    return asfloat(block.x) * (int(block.y << (28 - index % 8 * 4)) >> 28);
  }
}
struct i8 : IFormat {
  static float load(ByteAddressBuffer data, uint index) { return data.Load<int8_t>(index); }
}

[dtype("q4, i8")] [shader("compute")] [numthreads(16, 1, 1)]
void dequantize<F : IFormat>(uniform ByteAddressBuffer data, uniform RWStructuredBuffer<float> y,
                             uint i : SV_DispatchThreadID) {
  y[i] = F.load(data, i);
}

[SpecializationConstant] const int kRadius = 20;
[vk::constant_id(7)] const float kGain = 0.5;
[vk::constant_id(8)] const int kWidth = 32;
static const int kSpan = kWidth + 2 * kRadius;

cbuffer Filter {
  float taps[41];
  int n;
}
StructuredBuffer<float> signal;
RWStructuredBuffer<float> filtered;
groupshared float window[kSpan];

[shader("compute")] [numthreads(kWidth, 1, 1)]
void fir(int3 group : SV_GroupID, int t : SV_GroupIndex) {
  for (int i = t; i < kSpan; i += kWidth) window[i] = signal[clamp(group.x * kWidth + i - kRadius, 0, n - 1)];
  GroupMemoryBarrierWithGroupSync();
  float sum = 0;
  for (int k = 0; k <= 2 * kRadius; ++k) sum += taps[k] * window[t + k];
  if (group.x * kWidth + t < n) filtered[group.x * kWidth + t] = sum * kGain;
}
