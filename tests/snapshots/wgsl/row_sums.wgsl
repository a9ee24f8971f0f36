// general/row_sums/generic/u32, compiled by Spate.

struct Arguments {
  x_offset: u32,
  y_offset: u32,
  count: u32,
}

@group(0) @binding(0) var<storage, read> x: array<u32>;
@group(0) @binding(1) var<storage, read_write> y: array<u32>;
@group(0) @binding(2) var<uniform> args: Arguments;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) global_id: vec3u,
        @builtin(workgroup_id) group_id: vec3u,
        @builtin(local_invocation_index) local_index: u32,
        @builtin(subgroup_size) subgroup_size: u32,
        @builtin(subgroup_invocation_id) subgroup_lane: u32) {
  let row = group_id.x * 64u + local_index / subgroup_size;
  if local_index / subgroup_size > args.count {
    return;
  }
  let t = x[args.x_offset + global_id.x];
  var sum = subgroupAdd(t);
  if subgroup_lane % 2u == 0u {
    let t1 = x[args.x_offset + subgroup_lane];
    sum += subgroupMax(t1);
  }
  if subgroup_lane == 0u {
    y[args.y_offset + row] = sum;
  }
}
