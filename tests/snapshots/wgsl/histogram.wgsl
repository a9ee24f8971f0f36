// general/histogram/generic/u32, compiled by Spate.

struct Arguments {
  x_offset: u32,
  y_offset: u32,
  total_offset: u32,
}

@group(0) @binding(0) var<storage, read> x: array<u32>;
@group(0) @binding(1) var<storage, read_write> y: array<u32>;
@group(0) @binding(2) var<storage, read_write> total: array<atomic<i32>>;
@group(0) @binding(3) var<uniform> args: Arguments;
var<workgroup> bins: array<atomic<u32>, 8>;

fn compare_exchange_bins(index: u32, expected: u32, value: u32) -> u32 {
  var result = atomicCompareExchangeWeak(&bins[index], expected, value);
  while !result.exchanged && result.old_value == expected {
    result = atomicCompareExchangeWeak(&bins[index], expected, value);
  }
  return result.old_value;
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) global_id: vec3u,
        @builtin(workgroup_id) group_id: vec3u,
        @builtin(local_invocation_index) local_index: u32) {
  let i = local_index;
  if i < 8u {
    atomicStore(&bins[i], 0u);
  }
  workgroupBarrier();
  atomicAdd(&bins[x[args.x_offset + global_id.x] % 8u], 1u);
  workgroupBarrier();
  if i < 8u {
    let t = compare_exchange_bins(i, 8u, 100u);
    y[args.y_offset + (group_id.x * 8u + i)] = t + atomicLoad(&bins[i]);
    atomicMax(&total[args.total_offset], -i32(atomicLoad(&bins[i])));
  }
}
