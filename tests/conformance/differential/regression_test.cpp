// Faults that random kernels have found, each at its smallest.

#include <bit>
#include <cmath>

#include <gmock/gmock.h>

#include "spate/tests/harness/backend_test.hpp"

namespace spate::test {
namespace {

using testing::ElementsAre;

using Found = BackendTest;
SPATE_ON_EVERY_BACKEND(Found);

TEST_P(Found, ExactArithmeticWithAComputedZeroKeepsSignsAndNans) {
  static const Kernel kernel = compile_splash(R"({ zeros: {
      precise_math: true
      x: shader.buffer(f32)
      y: shader.buffer_rw(u32)
      main: fn() {
          self.y[0] = asuint(self.x[0] * sign(self.x[1]))
          self.y[1] = asuint(self.x[0] * f32(self.x[1] > 1))
          self.y[2] = asuint(-self.x[1] + step(1, self.x[1]))
          self.y[3] = u32(is_nan(self.x[2] * select(self.x[1] > 1, 1.0, 0.0)))
      }
  } })");
  const auto y = output<uint32_t>(4);
  run(kernel, {{"x", upload<float>({-3, 0, INFINITY})}, {"y", y}}, Groups{1, 1, 1});
  constexpr auto kMinusZero = std::bit_cast<uint32_t>(-0.0F);
  EXPECT_THAT(y.read(), ElementsAre(kMinusZero, kMinusZero, 0, 1));
}

}  // namespace
}  // namespace spate::test
