// general/order_of_effects/generic/u32, compiled by Spate.

struct Arguments {
  x_offset: u32,
  y_offset: u32,
}

@group(0) @binding(0) var<storage, read> x: array<u32>;
@group(0) @binding(1) var<storage, read_write> y: array<u32>;
@group(0) @binding(2) var<uniform> args: Arguments;

fn bump(i: u32) -> u32 {
  y[args.y_offset + i] += 5u;
  return y[args.y_offset + i];
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) global_id: vec3u) {
  let i = global_id.x * 4u;
  var a = x[args.x_offset + i];
  var b = x[args.x_offset + (i + 1u)];
  let old = a;
  a = b;
  b = old;
  let t = y[args.y_offset + i];
  let t1 = bump(i);
  y[args.y_offset + (i + 1u)] = t - t1 * bump(i);
  let t2 = args.y_offset + i;
  let t3 = y[t2];
  y[t2] = t3 + bump(i);
  let t4 = bump(i);
  y[args.y_offset + (i + 2u)] = select(a, t4, a < b);
  let t5 = a % 4u;
  for (var turn = 0u; turn < t5; turn++) {
    a += b;
  }
  y[args.y_offset + (i + 3u)] = a;
}
