#include <gmock/gmock.h>

#include "sample.hpp"

namespace spate {
namespace {

using testing::ElementsAre;
namespace kernels = sample::kernels;

/// Whether a launcher's arguments can be written so.
template <typename Arguments, typename Bias, typename Rows>
constexpr bool kTakes = requires(Buffer x, Bias bias, BufferOf<float> y, Rows rows) {
  Arguments{.x = x, .bias = bias, .y = y, .rows = rows, .has_bias = 0, .factor = 1.0F};
};
template <typename Arguments>
constexpr bool kBufferCanBeLeftOut =
    requires(BufferOf<float> b) { Arguments{.x = b, .y = b, .rows = 1, .has_bias = 0, .factor = 1.0F}; };
template <typename Arguments>
constexpr bool kUniformCanBeLeftOut =
    requires(BufferOf<float> b) { Arguments{.x = b, .bias = b, .y = b, .has_bias = 0, .factor = 1.0F}; };

TEST(Launchers, AreTyped) {
  using Affine = kernels::ml::affine_arguments;
  EXPECT_TRUE((kTakes<Affine, BufferOf<float>, uint32_t>));
  EXPECT_TRUE((kTakes<Affine, NoBuffer, Dynamic<uint32_t>>));
  EXPECT_FALSE((kTakes<Affine, BufferOf<Half>, uint32_t>));
  EXPECT_FALSE((kTakes<Affine, Buffer, uint32_t>));
  EXPECT_FALSE((kTakes<Affine, float, uint32_t>));
  EXPECT_FALSE((kTakes<Affine, BufferOf<float>, Dynamic<float>>));
  EXPECT_FALSE((kTakes<Affine, BufferOf<float>, NoBuffer>));
  EXPECT_FALSE(kBufferCanBeLeftOut<Affine>);
  EXPECT_FALSE(kUniformCanBeLeftOut<Affine>);
}

TEST(Launchers, RunTheEmbeddedKernels) {
  Registry registry;
  registry.add(kernels::package());
  Device& device = Device::shared();
  const auto x = device.upload<float>({1, 2, 3});
  const auto narrow = device.upload<BFloat16>({BFloat16::from(4), BFloat16::from(5)});
  const auto y = device.allocate<float>(5);
  const auto difference = device.allocate<int32_t>(1);

  Recorder recorder(device);
  kernels::ml::affine({.recorder = recorder, .registry = registry, .dtype = "f32"},
                      {.x = x, .bias = x, .y = y.slice(0, 3), .rows = 3, .has_bias = 1, .factor = 2.0F});
  kernels::ml::affine({.recorder = recorder, .registry = registry, .dtype = "bf16"}, {.x = narrow,
                                                                                      .bias = none,
                                                                                      .spare = none,
                                                                                      .y = y.slice(3, 2),
                                                                                      .rows = recorder.dynamic(2U),
                                                                                      .has_bias = 0,
                                                                                      .factor = BFloat16::from(-1)});
  kernels::namespace_::delete_({.recorder = recorder, .registry = registry, .groups = Groups{1, 1, 1}},
                               {.class_ = difference, .new_ = std::array{3, 10}});
  recorder.finish().run();
  EXPECT_THAT(device.download(y), ElementsAre(103, 106, 109, 96, 95));
  EXPECT_THAT(device.download(difference), ElementsAre(-7));
}

}  // namespace
}  // namespace spate
