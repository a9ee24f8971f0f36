// general/control_flow/generic/u32, compiled by Spate.

struct Arguments {
  x_offset: u32,
  y_offset: u32,
  count: u32,
}

@group(0) @binding(0) var<storage, read> x: array<u32>;
@group(0) @binding(1) var<storage, read_write> y: array<u32>;
@group(0) @binding(2) var<uniform> args: Arguments;

fn first_odd(from_: u32) -> u32 {
  var i = from_;
  while true {
    if (x[args.x_offset + i] & 1u) == 1u {
      return i;
    }
    i++;
  }
  return 0u;
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) global_id: vec3u) {
  let i = global_id.x;
  var total = 0u;
  let t = args.count * 2u;
  for (var turn = 0u; turn < t; turn++) {
    if turn == 1u {
      continue;
    }
    if x[args.x_offset + turn] % 3u == 0u {
      total += turn;
    } else if x[args.x_offset + turn] % 3u == 1u && (i < 9u || x[args.x_offset + (i - 9u)] > 1000000000u) {
      total ^= x[args.x_offset + i] >> 4u;
    } else {
      total = total * 3u + 1u;
    }
  }
  var rest = x[args.x_offset + i];
  while rest > 0u && x[args.x_offset + rest % 64u] % 8u != 0u {
    rest /= 7u;
  }
  var t1 = 0u;
  if i > 0u {
    t1 = x[args.x_offset + (i - 1u)];
  } else {
    t1 = 0u;
  }
  let before = t1;
  y[args.y_offset + i] = total + rest + before + first_odd(i);
}
