// general/tiles/generic/f32, compiled by Spate.

struct Arguments {
  x_offset: u32,
  y_offset: u32,
  scale: f32,
  shift: vec4f,
}

@group(0) @binding(0) var<storage, read> x: array<vec4f>;
@group(0) @binding(1) var<storage, read_write> y: array<vec4f>;
@group(0) @binding(2) var<uniform> args: Arguments;
var<workgroup> tile: array<vec4f, 32>;

fn mirrored(i: u32) -> vec4f {
  return tile[31u - i];
}

@compute @workgroup_size(8, 4)
fn main(@builtin(workgroup_id) group_id: vec3u,
        @builtin(local_invocation_id) local_id: vec3u,
        @builtin(local_invocation_index) local_index: u32) {
  let i = local_index;
  let base = group_id.x * 32u;
  tile[i] = x[args.x_offset + (base + i)] * args.scale + args.shift;
  workgroupBarrier();
  var sum = vec4f(0.0f);
  for (var lane = 0u; lane < 4u; lane++) {
    let t = mirrored(i);
    let t1 = tile[i];
    let t2 = select(select(max(t, t1), t, (bitcast<vec4u>(t1) & vec4u(0x7fffffffu)) > vec4u(0x7f800000u)), t1, (bitcast<vec4u>(t) & vec4u(0x7fffffffu)) > vec4u(0x7f800000u))[3u - lane];
    sum[lane] += t2;
  }
  y[args.y_offset + (base + local_id.y * 8u + local_id.x)] = sum;
}
