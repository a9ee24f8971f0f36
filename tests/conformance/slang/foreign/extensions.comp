#version 450
#extension GL_EXT_buffer_reference_uvec2 : require
#extension GL_EXT_integer_dot_product : require
#extension GL_EXT_null_initializer : require
#extension GL_EXT_spirv_intrinsics : require
#extension GL_KHR_shader_subgroup_rotate : require

spirv_instruction(id = 116) float quantize_to_half(float value);

layout(local_size_x = 4) in;
layout(buffer_reference, std430) buffer Words { int words[]; };
layout(push_constant) uniform Push { uvec2 y; };
layout(binding = 0) readonly buffer X { int x[8]; float floats[]; };
shared int bins[7] = {};
shared int total = {};

void main() {
  uint t = gl_LocalInvocationIndex;
  atomicAdd(bins[6 - t % 2], 1);
  atomicAdd(total, int(t));
  barrier();
  Words(y).words[t] = bins[t + 3] * 10 + total;
  Words(y).words[t + 4] = dotPacked4x8AccSatEXT(x[t], 0x01010101, x[t + 4]);
  Words(y).words[t + 8] = int(dotPacked4x8AccSatEXT(uint(x[t]), 0x01010101u, uint(x[t + 4])));
  Words(y).words[t + 12] = floatBitsToInt(quantize_to_half(floats[t]));
  Words(y).words[t + 16] = subgroupClusteredRotate(int(t), 1u, 4u) + floats.length() * 10;
}
