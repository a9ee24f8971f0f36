import attributes;

[domain("audio")]
[numthreads(64, 1, 1)]
void clip(uniform RWStructuredBuffer<float> samples, uniform uint n, uniform float limit, uint i : SV_DispatchThreadID) {
  if (i < n) samples[i] = clamp(samples[i], -limit, limit);
}
