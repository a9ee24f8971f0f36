#version 450
#extension GL_EXT_buffer_reference : require
#extension GL_KHR_shader_subgroup_ballot : require

layout(constant_id = 0) const uint kHalf = 2;
layout(constant_id = 1) const bool kTwice = true;
const uint kCount = kTwice ? kHalf * 2 : kHalf;
layout(local_size_x = 4) in;

layout(buffer_reference, std430) buffer Output { float values[]; };
layout(push_constant) uniform Push { Output y; mat2x3 lift; };
layout(binding = 0, std430) readonly buffer Input {
  layout(row_major) mat2x3 by_rows;
  mat4 squares[];
} x;
shared mat4 inverses[kCount];

void main() {
  uint t = gl_LocalInvocationIndex;
  inverses[t] = inverse(x.squares[t]);
  memoryBarrierShared();
  barrier();
  mat4 square = x.squares[kCount - 1 - t];
  mat4 identity = inverses[kCount - 1 - t] * square;
  mat3 small = mat3(square) * inverse(mat3(square));
  uint at = t * 12;
  for (uint i = 0; i < 4; ++i) y.values[at + i] = identity[t][i];
  y.values[at + 4] = small[1][1] + small[0][2];
  y.values[at + 5] = (inverse(mat2(square)) * square[0].xy).x;
  y.values[at + 6] = x.by_rows[t % 2][t % 3];
  y.values[at + 7] = (x.by_rows * vec2(1, 10) + lift[t % 2]).z;
  y.values[at + 8] = outerProduct(vec3(1, 2, t), vec2(5, 7))[1].z;
  ivec2 exponents;
  y.values[at + 9] = frexp(vec2(1, 3 << t), exponents).y;
  y.values[at + 10] = exponents.y;
  y.values[at + 11] = bitCount(gl_SubgroupLeMask.x) * 10 + bitCount(gl_SubgroupEqMask.x & gl_SubgroupGeMask.x);
}
