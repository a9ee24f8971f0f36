// Slang's own features, which its compiler lowers.
import shapes;

StructuredBuffer<uint> x;
RWStructuredBuffer<float> y;

IShape make_shape(uint kind, float size) {
  if (kind % 2 == 0) return Square(size);
  return Strip(size);
}

[shader("compute")] [numthreads(8, 1, 1)]
void dynamic_shapes(uint t : SV_GroupIndex) {
  IShape shape = make_shape(x[t], t);
  shape.grow(1);
  y[t] = shape.area();
}

enum Code : uint { Add, Double, Negate, Skip, Stop }

// Runs the program in x, whose operands are the digits after the code.
[shader("compute")] [numthreads(4, 1, 1)]
void stack_machine(uint t : SV_GroupIndex) {
  var stack = Stack<float, 8>();
  for (uint at = t; Code(x[at] % 10) != Code.Stop; ++at) {
    float value = x[at] / 10;
    switch (Code(x[at] % 10)) {
      case Code.Skip: continue;
      case Code.Negate: value = -value;
      case Code.Double: value *= 2; break;
      case Code.Add: if (let top = stack.pop()) value += top;
      default: break;
    }
    stack.push(value);
  }
  float digits = 0;
  while (!stack.empty) digits = digits * 100 + stack.pop().value;
  y[t] = digits;
}

[Differentiable]
float polynomial(float a, float b) {
  float sum = 0;
  [MaxIters(3)] for (int i = 0; i < 3; ++i) sum = sum * a + b;
  return sum;
}

[shader("compute")] [numthreads(8, 1, 1)]
void gradients(uint t : SV_GroupIndex) {
  var a = diffPair(float(t));
  var b = diffPair(3.0);
  bwd_diff(polynomial)(a, b, 1);
  y[2 * t] = a.d;
  y[2 * t + 1] = b.d;
}

RWStructuredBuffer<uint64_t> states;

uint64_t mix_bits(uint64_t z) {
  z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9ull;
  return z ^ (z >> 27);
}

[shader("compute")] [numthreads(8, 1, 1)]
void wide_hash(uint t : SV_GroupIndex, uniform uint64_t seed) {
  let hash = mix_bits(states[t] + seed);
  states[t] = hash % 1000000007000ull + countbits(hash) + firstbithigh(hash);
}
