// general/halves/generic/f16, compiled by Spate.

enable f16;

struct Arguments {
  x_offset: u32,
  packed_offset: u32,
  y_offset: u32,
}

@group(0) @binding(0) var<storage, read> x: array<vec4h>;
@group(0) @binding(1) var<storage, read> packed: array<u32>;
@group(0) @binding(2) var<storage, read_write> y: array<f16>;
@group(0) @binding(3) var<uniform> args: Arguments;

@compute @workgroup_size(32)
fn main(@builtin(global_invocation_id) global_id: vec3u) {
  let i = global_id.x;
  let product = x[args.x_offset + i] * x[args.x_offset + (i + 1u)];
  let scales = vec2h(unpack2x16float(packed[args.packed_offset + i] & 0x3bff3bffu));
  y[args.y_offset + i] = abs(product.x) + product.w * 0.0999755859375h + scales.y;
}
