// Reductions, scans, histograms and sorts.

StructuredBuffer<float> x;
StructuredBuffer<uint> keys;
RWStructuredBuffer<float> y;
RWStructuredBuffer<uint> counts;

static const uint kThreads = 64;
groupshared float partial[kThreads];
groupshared uint words[2 * kThreads];

[shader("compute")] [numthreads(kThreads, 1, 1)]
void tree_sum(uint3 id : SV_DispatchThreadID, uint3 group : SV_GroupID, uint t : SV_GroupIndex, uniform uint n) {
  partial[t] = id.x < n ? x[id.x] : 0;
  GroupMemoryBarrierWithGroupSync();
  [unroll] for (uint reach = kThreads / 2; reach > 0; reach >>= 1) {
    if (t < reach) partial[t] += partial[t + reach];
    GroupMemoryBarrierWithGroupSync();
  }
  if (t == 0) y[group.x] = partial[0];
}

interface IMonoid {
  static float identity();
  static float combine(float a, float b);
  static float across_wave(float value);
}
struct Sum : IMonoid {
  static float identity() { return 0; }
  static float combine(float a, float b) { return a + b; }
  static float across_wave(float value) { return WaveActiveSum(value); }
}
struct Largest : IMonoid {
  static float identity() { return -1.0 / 0.0; }
  static float combine(float a, float b) { return max(a, b); }
  static float across_wave(float value) { return WaveActiveMax(value); }
}

float across_group<M : IMonoid>(float value, uint t) {
  value = M.across_wave(value);
  if (WaveIsFirstLane()) partial[t / WaveGetLaneCount()] = value;
  GroupMemoryBarrierWithGroupSync();
  float total = M.identity();
  for (uint wave = 0; wave * WaveGetLaneCount() < kThreads; ++wave) total = M.combine(total, partial[wave]);
  GroupMemoryBarrierWithGroupSync();
  return total;
}

[shader("compute")] [numthreads(kThreads, 1, 1)]
void softmax(uint3 group : SV_GroupID, uint t : SV_GroupIndex, uniform uint width) {
  let row = group.x * width;
  var top = Largest.identity();
  for (uint i = t; i < width; i += kThreads) top = max(top, x[row + i]);
  top = across_group<Largest>(top, t);
  var sum = 0.0;
  for (uint i = t; i < width; i += kThreads) sum += exp(x[row + i] - top);
  sum = across_group<Sum>(sum, t);
  for (uint i = t; i < width; i += kThreads) y[row + i] = exp(x[row + i] - top) / sum;
}

// An exclusive scan of 128 keys: up a tree, and down again.
[shader("compute")] [numthreads(kThreads, 1, 1)]
void scan(uint t : SV_GroupIndex) {
  words[2 * t] = keys[2 * t];
  words[2 * t + 1] = keys[2 * t + 1];
  uint step = 1;
  for (uint active = kThreads; active > 0; active >>= 1, step <<= 1) {
    GroupMemoryBarrierWithGroupSync();
    if (t < active) words[step * (2 * t + 2) - 1] += words[step * (2 * t + 1) - 1];
  }
  if (t == 0) words[2 * kThreads - 1] = 0;
  for (uint active = 1; active <= kThreads; active <<= 1) {
    step >>= 1;
    GroupMemoryBarrierWithGroupSync();
    if (t >= active) continue;
    uint left = step * (2 * t + 1) - 1, right = left + step;
    uint held = words[left];
    words[left] = words[right];
    words[right] += held;
  }
  GroupMemoryBarrierWithGroupSync();
  counts[2 * t] = words[2 * t];
  counts[2 * t + 1] = words[2 * t + 1];
}

[shader("compute")] [numthreads(kThreads, 1, 1)]
void histogram(uint3 id : SV_DispatchThreadID, uint t : SV_GroupIndex) {
  words[t] = 0;
  GroupMemoryBarrier();
  GroupMemoryBarrierWithGroupSync();
  [ForceUnroll] for (uint shift = 0; shift < 32; shift += 8) InterlockedAdd(words[(keys[id.x] >> shift) % kThreads], 1);
  AllMemoryBarrierWithGroupSync();
  if (words[t] != 0) InterlockedAdd(counts[t], words[t]);
  DeviceMemoryBarrier();
}

void order(inout uint low, inout uint high) {
  if (low <= high) return;
  let held = low;
  low = high;
  high = held;
}

[shader("compute")] [numthreads(kThreads, 1, 1)]
void bitonic_sort(uint t : SV_GroupIndex) {
  words[t] = keys[t];
  words[t + kThreads] = keys[t + kThreads];
  for (uint run = 2; run <= 2 * kThreads; run *= 2) {
    for (uint gap = run / 2; gap > 0; gap /= 2) {
      GroupMemoryBarrierWithGroupSync();
      uint i = 2 * t - (t & (gap - 1));
      if ((i & run) == 0) order(words[i], words[i + gap]); else order(words[i + gap], words[i]);
    }
  }
  GroupMemoryBarrierWithGroupSync();
  counts[t] = words[t];
  counts[t + kThreads] = words[t + kThreads];
}

// The odd keys, after their number. Each wave takes its room with one atomic.
[shader("compute")] [numthreads(kThreads, 1, 1)]
void compact(uint3 id : SV_DispatchThreadID) {
  let wanted = (keys[id.x] & 1) != 0;
  let in_wave = WaveActiveCountBits(wanted);
  uint start = 0;
  if (WaveIsFirstLane()) InterlockedAdd(counts[0], in_wave, start);
  start = WaveReadLaneFirst(start) + WavePrefixCountBits(wanted);
  if (wanted) counts[1 + start] = keys[id.x];
}

AppendStructuredBuffer<uint> kept;

[shader("compute")] [numthreads(kThreads, 1, 1)]
void append(uint3 id : SV_DispatchThreadID) {
  if ((keys[id.x] & 1) != 0) kept.Append(keys[id.x]);
}

// For each key, the wave's width, and how many keys before it in its wave have its low bits.
[shader("compute")] [numthreads(kThreads, 1, 1)]
void rank(uint t : SV_GroupIndex) {
  counts[2 * t] = WaveGetLaneCount();
  counts[2 * t + 1] = WaveMultiPrefixSum(1u, WaveMatch(keys[t] % 4));
}

RWStructuredBuffer<Atomic<float>> extremes;

[shader("compute")] [numthreads(kThreads, 1, 1)]
void float_extremes(uint3 id : SV_DispatchThreadID) {
  extremes[0].min(x[id.x]);
  extremes[1].max(x[id.x]);
}
