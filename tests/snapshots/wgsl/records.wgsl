// general/records/generic/f32, compiled by Spate.

struct Arguments {
  hits_offset: u32,
  points_offset: u32,
  origin: vec3f,
}

@group(0) @binding(0) var<storage, read_write> hits: array<u32>;
@group(0) @binding(1) var<storage, read_write> points: array<vec3f>;
@group(0) @binding(2) var<uniform> args: Arguments;

@compute @workgroup_size(16)
fn main(@builtin(global_invocation_id) global_id: vec3u) {
  let i = global_id.x;
  var nearest = array<vec3f, 2>(points[args.points_offset + 2u * i], args.origin);
  nearest[i % 2u].y = -1.5f;
  let t = nearest[0] - nearest[1];
  let t1 = (i + 32u) * 8u;
  let t2 = hits[args.hits_offset + (t1 + 4u)];
  let t3 = hits[args.hits_offset + (t1 + 5u)];
  let t4 = i * 8u;
  hits[args.hits_offset + (t4 + 3u)] = i;
  hits[args.hits_offset + t4] = bitcast<u32>(t.x);
  hits[args.hits_offset + (t4 + 1u)] = bitcast<u32>(t.y);
  hits[args.hits_offset + (t4 + 2u)] = bitcast<u32>(t.z);
  hits[args.hits_offset + (t4 + 4u)] = bitcast<u32>(bitcast<f32>(t2));
  hits[args.hits_offset + (t4 + 5u)] = bitcast<u32>(bitcast<f32>(t3));
  points[args.points_offset + 2u * i] = points[args.points_offset + (2u * i + 1u)];
}
