// Matrices in every kind of memory, and the geometric functions.

struct Particle {
  float3 position;
  float mass;
  float3 velocity;
  float4x4 frame;
};
struct World {
  float4x4 turn;
  float3 gravity;
  float dt;
};
ConstantBuffer<World> world;
RWStructuredBuffer<Particle> particles;

[shader("compute")] [numthreads(4, 1, 1)]
void step_particles(uint i : SV_DispatchThreadID) {
  Particle p = particles[i];
  p.velocity += world.gravity * world.dt / p.mass;
  p.position = mul(p.frame, float4(p.position, 1)).xyz + p.velocity * world.dt;
  p.frame = mul(world.turn, p.frame);
  particles[i] = p;
}

struct Layouts {
  row_major float2x3 rows;
  column_major float2x3 columns;
  column_major float2x2 several[2];
};
RWStructuredBuffer<Layouts> layouts;
RWStructuredBuffer<float> y;

[shader("compute")] [numthreads(2, 1, 1)]
void matrix_layouts(uint t : SV_GroupIndex, uniform column_major float2x3 added) {
  for (uint c = 0; c < 3; ++c) y[t * 3 + c] = layouts[0].rows[t][c] * 100 + layouts[0].columns[t][c];
  layouts[1].columns[t] = layouts[0].rows[t] + added[t];
  layouts[1].several[t] = layouts[0].several[1 - t];
  if (t == 0) layouts[1].rows = layouts[0].columns;
}

ByteAddressBuffer raw;
groupshared float4x4 staged[2];

// Each invocation reads the matrix that the other one loaded.
[shader("compute")] [numthreads(2, 1, 1)]
void matrix_algebra(uint t : SV_GroupIndex) {
  staged[t] = raw.Load<float4x4>(t * 64);
  GroupMemoryBarrierWithGroupSync();
  float4x4 m = staged[1 - t];
  let at = t * 12;
  y[at] = determinant(m);
  y[at + 1] = determinant(float3x3(m));
  y[at + 2] = determinant(float2x2(m));
  y[at + 3] = transpose(m)[t][3];
  y[at + 4] = mul(float2(1, 2), float2x3(m))[2];
  y[at + 5] = mul(float2x3(m), float3x4(m))[1][3];
  y[at + 6] = (m * m - m * 2)._m12;
  y[at + 7] = mul(half2x2(float2x2(m)), half2(1, 2)).y;
  y[at + 8] = mul(int2x2(float2x2(m)), int2x2(1, 2, 3, 4))[1][0];
  y[at + 9] = abs(m)[3][t];
  m[t] = m[3].wzyx;
  m._m22_m23 = float2(7, 9);
  y[at + 10] = m[t][0];
  y[at + 11] = m[2][2 + t];
}

struct Vertex {
  float3 position;
  uint2 joints;
  float blend;
};
cbuffer Skeleton {
  float3x4 bones[16];
}
StructuredBuffer<Vertex, ScalarDataLayout> vertices;

[shader("compute")] [numthreads(8, 1, 1)]
void skin(uint i : SV_DispatchThreadID) {
  let v = vertices[i];
  let moved = mul(lerp(bones[v.joints.x], bones[v.joints.y], float3x4(v.blend)), float4(v.position, 1));
  for (uint axis = 0; axis < 3; ++axis) y[i * 3 + axis] = moved[axis];
}

StructuredBuffer<float4> rays;

[shader("compute")] [numthreads(16, 1, 1)]
void optics(uint i : SV_DispatchThreadID) {
  let incident = normalize(rays[i].xyz);
  let normal = faceforward(float3(0, 0, 1), incident, float3(0, 0, 1));
  let bent = refract(incident, normal, 1.25);
  y[i * 3] = normal.z;
  y[i * 3 + 1] = bent.x;
  y[i * 3 + 2] = bent.z;
}

StructuredBuffer<float> x;

[shader("compute")] [numthreads(8, 1, 1)]
void split_floats(uint i : SV_DispatchThreadID) {
  int exponent;
  y[i * 2] = frexp(x[i], exponent);
  y[i * 2 + 1] = exponent;
}
