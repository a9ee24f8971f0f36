struct Body {
  float4 position;  // With its mass.
  float4 velocity;
};
cbuffer Settings : register(b0) {
  float2x2 swirl;
  float dt;
};
StructuredBuffer<Body> before : register(t1);
RWStructuredBuffer<Body> after : register(u2);
groupshared float4 tile[8];

void attract(float4 own, float4 other, inout float3 pull) {
  float3 apart = other.xyz - own.xyz;
  pull += apart * other.w * pow(dot(apart, apart) + 0.25, -1.5);
}

[numthreads(8, 1, 1)]
void main(uint3 id : SV_DispatchThreadID, uint t : SV_GroupIndex) {
  Body body = before[id.x];
  float3 pull = 0;
  for (uint start = 0; start < 16; start += 8) {
    tile[t] = before[start + t].position;
    GroupMemoryBarrierWithGroupSync();
    [unroll] for (uint k = 0; k < 8; ++k) attract(body.position, tile[k], pull);
    GroupMemoryBarrierWithGroupSync();
  }
  body.velocity.xy = mul(swirl, body.velocity.xy);
  body.velocity.xyz += pull * dt;
  after[id.x] = body;
}
