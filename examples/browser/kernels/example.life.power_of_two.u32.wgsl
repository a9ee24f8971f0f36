// example/life/power_of_two/u32, compiled by Spate.

struct Arguments {
  size: u32,
}

@group(0) @binding(0) var<storage, read> before: array<u32>;
@group(0) @binding(1) var<storage, read_write> after: array<u32>;
@group(0) @binding(2) var<uniform> args: Arguments;

fn wrap(cell: vec2u) -> vec2u {
  return cell & vec2u(args.size - 1u);
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) global_id: vec3u) {
  let at = vec2u(global_id.x, global_id.y);
  if any(at >= vec2u(args.size)) {
    return;
  }
  var around = 0u;
  for (var row = 0u; row < 3u; row++) {
    for (var column = 0u; column < 3u; column++) {
      let cell = wrap(at + vec2u(column, row) + args.size - 1u);
      around += u32(before[cell.y * args.size + cell.x] == 0xffffffffu);
    }
  }
  let own = before[global_id.y * args.size + global_id.x];
  let lives = around == 3u || (around == 4u && own == 0xffffffffu);
  let blue = ((own >> 16u) & 255u) * 7u / 8u;
  after[global_id.y * args.size + global_id.x] = select(0xff000000u | (blue << 16u) | ((blue / 2u) << 8u), 0xffffffffu, lives);
}
