#include "spate/kernels/rotary/rotary.hpp"

#include "frame/benchmark.hpp"

namespace spate::bench {
namespace {

void prepare_rotary(Case& c) {
  const uint32_t tokens = c.size("tokens");
  const uint32_t heads = c.size("heads");
  const uint32_t width = c.size("width");
  const uint32_t half = width / 2;
  const Tensor x = c.random(c.scalar(), uint64_t{tokens} * heads * width);
  const Tensor y = c.output(c.scalar(), x.size());
  const Tensor cosines = c.random(Scalar::F32, uint64_t{tokens} * half);
  const Tensor sines = c.random(Scalar::F32, cosines.size());
  const kernels::RotationTables tables{.cosines = cosines.as<float>(), .sines = sines.as<float>(), .positions = tokens};
  c.record = [=](const Launch& launch) {
    kernels::rotate(launch, {.x = x, .y = y, .tokens = tokens, .heads = heads, .head_size = width, .tables = tables});
  };
  const auto reference = [=](uint64_t i) {
    const uint64_t angle = (i / width / heads * half) + (i % half);
    return (x[i] * cosines[angle]) + ((i % width < half ? -x[i + half] : x[i - half]) * sines[angle]);
  };
  c.expect(y, reference, {.absolute = 1e-6, .relative = c.scalar() == Scalar::F32 ? 0 : 1e-2});
}

const Registration kRotary({.name = "rotary",
                            .dtypes = {"f32", "f16"},
                            .shapes = {"tokens=4096 heads=32 width=128", "tokens=4099 heads=8 width=78"},
                            .prepare = prepare_rotary});

}  // namespace
}  // namespace spate::bench
