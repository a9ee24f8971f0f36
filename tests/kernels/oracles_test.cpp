// The library against other people's WGSL, which runs as it is written.

#include <array>
#include <bit>

#include <fmt/format.h>

#include "spate/compiler/base/file.hpp"
#include "spate/kernels/conformer/conformer.hpp"
#include "spate/kernels/linear_attention/linear_attention.hpp"
#include "spate/kernels/normalization/normalization.hpp"
#include "spate/kernels/rotary/rotary.hpp"
#include "spate/tests/support/paths.hpp"
#include "support.hpp"

namespace spate::kernels {
namespace {

using Floats = BufferOf<float>;

struct Slot {
  uint32_t binding;
  Floats buffer;
  bool written = false;
};

struct Foreign {
  std::string file;
  std::string entry_point = "main";
  std::array<uint32_t, 8> uniforms{};
  std::vector<Slot> slots;
  Groups groups{};
};

/// A kernel whose WGSL takes the same parameters as the foreign one.
CompiledKernel shell_for(const Foreign& foreign) {
  std::string fields = "low: shader.uniform(vec4u) high: shader.uniform(vec4u)";
  std::string body;
  for (const Slot& slot : foreign.slots) {
    fields += fmt::format(" slot{}: shader.buffer{}(f32)", slot.binding, slot.written ? "_rw" : "");
    body +=
        fmt::format(fmt::runtime(slot.written ? "self.slot{}[0] = sum\n" : "sum += self.slot{}[0]\n"), slot.binding);
  }
  return test::compile_splash(
             fmt::format("{{ shell: {{ {} main: fn() {{ var sum = f32(dot(self.low, self.high))\n{} }} }} }}", fields,
                         body))
      .compiled();
}

class Oracles : public test::LibraryTest {
 protected:
  void SetUp() override {
    if (!test::shared_path("reference-kernels"))
      GTEST_SKIP() << "the reference kernels are outside files, and aren't here";
    LibraryTest::SetUp();
  }

  static void run_foreign(const Foreign& foreign) {
    CompiledKernel kernel = shell_for(foreign);
    Program& program = *std::ranges::find(kernel.programs, Target::Wgsl, &Program::target);
    program.code = read_file(test::shared_path("reference-kernels/" + foreign.file).value());
    program.entry_point = foreign.entry_point;
    // wgpu has no immediates.
    constexpr std::string_view kImmediate = "var<immediate>";
    const size_t immediate = program.code.find(kImmediate);
    const bool swapped = immediate != std::string::npos;
    if (swapped) program.code.replace(immediate, kImmediate.size(), "@group(0) @binding(9) var<uniform>");

    const auto& [a, b, c, d, e, f, g, h] = foreign.uniforms;
    std::vector<Argument> arguments{{"low", std::array{a, b, c, d}}, {"high", std::array{e, f, g, h}}};
    for (Binding& binding : program.bindings) {
      binding.slot = swapped ? 9 : 0;
      if (binding.kind != BindingKind::Buffer) continue;
      const uint32_t parameter = binding.parameters.at(0);
      const Slot& slot = foreign.slots.at(parameter - 2);
      binding.slot = slot.binding;
      arguments.push_back({kernel.info.parameters[parameter].name, slot.buffer});
    }
    run(Kernel(kernel), arguments, foreign.groups);
  }

  static Floats numbers(size_t count, uint32_t seed) { return upload(test::random_floats(count, seed)); }
  static Floats room(size_t count) { return upload(std::vector(count, NAN)); }

  Launch launch() { return {.recorder = recorder_.emplace(device()), .registry = registry(), .dtype = "f32"}; }
  void expect_same(const Floats& ours, const Floats& theirs) {
    recorder_.value().finish().run();
    EXPECT_LT(test::relative_l2(device().download(ours), device().download(theirs)), 2e-6);
  }

 private:
  std::optional<Recorder> recorder_;
};
INSTANTIATE_TEST_SUITE_P(, Oracles, testing::Values(Backend::WebGpu), test::backend_label);

constexpr uint32_t kFrames = 19;
constexpr uint32_t kHeads = 5;
constexpr uint32_t kHeadSize = 12;
constexpr uint32_t kChannels = kHeads * kHeadSize;
constexpr size_t kCount = size_t{kFrames} * kChannels;
constexpr uint32_t kTaps = 9;

TEST_P(Oracles, ConformerLayerNormWithRotation) {
  const Floats x = numbers(kCount, 1);
  const Floats gain = numbers(kChannels, 2);
  const Floats bias = numbers(kChannels, 3);
  const Floats table = numbers(size_t{kFrames} * kHeadSize, 4);
  const Floats normed = room(kCount);
  const Floats rotated = room(kCount);
  run_foreign({.file = "conformer.wgsl",
               .entry_point = "layer_norm",
               .uniforms = {kFrames, kChannels, kHeadSize},
               .slots = {{0, x}, {1, gain}, {2, bias}, {3, normed, true}, {4, table}, {5, rotated, true}},
               .groups = {kFrames, 1, 1}});

  const Floats y = room(kCount);
  layer_norm(launch(), {.x = x, .y = y, .rows = kFrames, .columns = kChannels, .gain = gain, .bias = bias});
  expect_same(y, normed);
  const Floats sines = table.slice(kHeadSize / 2, table.size() - (kHeadSize / 2));
  rotate(launch(), {.x = y,
                    .y = y,
                    .tokens = kFrames,
                    .heads = kHeads,
                    .head_size = kHeadSize,
                    .tables = {.cosines = table, .sines = sines, .positions = kFrames, .stride = kHeadSize}});
  expect_same(y, rotated);
}

TEST_P(Oracles, ConformerIm2col) {
  constexpr FrameWindows kWindows{.frames = kFrames, .taps = 3, .stride = 2, .padding = 1};
  const Floats x = numbers(kCount, 1);
  const Floats theirs = room(size_t{kWindows.count()} * kChannels * kWindows.taps);
  run_foreign({.file = "conformer.wgsl",
               .entry_point = "im2col",
               .uniforms = {kFrames, kChannels, 0, 0, kWindows.taps, 0, kWindows.stride, kWindows.padding},
               .slots = {{0, x}, {1, theirs, true}},
               .groups = {1, kWindows.count(), 1}});
  const Floats y = room(theirs.size());
  unfold_frames(launch(), {.x = x, .y = y, .channels = kChannels, .windows = kWindows});
  expect_same(y, theirs);
}

TEST_P(Oracles, ConformerConvGlu) {
  const Floats x = numbers(2 * kCount, 1);
  const Floats weights = numbers(size_t{kChannels} * kTaps, 2);
  const Floats bias = numbers(kChannels, 3);
  const Floats gain = numbers(kChannels, 4);
  const Floats shift = numbers(kChannels, 5);
  for (const ChannelNorm norm : {ChannelNorm::Layer, ChannelNorm::Affine}) {
    const Floats theirs = room(kCount);
    run_foreign({.file = "conformer.wgsl",
                 .entry_point = "conv_glu",
                 .uniforms = {kFrames, kChannels, 0, 0, kTaps, norm == ChannelNorm::Layer ? 1U : 0U},
                 .slots = {{0, x}, {1, weights}, {2, bias}, {3, gain}, {4, shift}, {5, theirs, true}},
                 .groups = {kFrames, 1, 1}});
    const Floats y = room(kCount);
    gated_depthwise(launch(), {.x = x,
                               .weights = weights,
                               .bias = bias,
                               .gain = gain,
                               .shift = shift,
                               .y = y,
                               .frames = kFrames,
                               .channels = kChannels,
                               .taps = kTaps,
                               .norm = norm});
    expect_same(y, theirs);
  }
}

TEST_P(Oracles, ConformerSoftmax) {
  const Floats theirs = numbers(size_t{kHeads} * kFrames * kFrames, 1);
  const Floats ours = numbers(theirs.size(), 1);
  run_foreign({.file = "conformer.wgsl",
               .entry_point = "softmax",
               .uniforms = {kFrames},
               .slots = {{0, theirs, true}},
               .groups = {kFrames, kHeads, 1}});
  softmax(launch(), {.x = ours, .y = ours, .rows = kHeads * kFrames, .columns = kFrames});
  expect_same(ours, theirs);
}

TEST_P(Oracles, SanaLinearAttention) {
  const Floats queries = numbers(kCount, 1);
  const Floats keys = numbers(kCount, 2);
  const Floats values = numbers(kCount, 3);
  const Floats summary = room(size_t{kChannels} * (kHeadSize + 1));
  const Floats theirs = room(kCount);
  const std::array<uint32_t, 8> uniforms{kHeads, kHeadSize, kFrames, kChannels, std::bit_cast<uint32_t>(1e-15F)};
  run_foreign({.file = "sana_linear_attention_summary.wgsl",
               .uniforms = uniforms,
               .slots = {{1, queries}, {2, keys}, {3, values}, {4, summary, true}},
               .groups = {static_cast<uint32_t>(ceil_div(summary.size(), 256)), 1, 1}});
  run_foreign({.file = "sana_linear_attention_apply.wgsl",
               .uniforms = uniforms,
               .slots = {{1, queries}, {2, summary}, {3, theirs, true}},
               .groups = {1, kFrames, 1}});
  const Floats y = room(kCount);
  relu_linear_attention(launch(), {.queries = queries,
                                   .keys = keys,
                                   .values = values,
                                   .y = y,
                                   .tokens = kFrames,
                                   .heads = kHeads,
                                   .head_size = kHeadSize});
  expect_same(y, theirs);
}

}  // namespace
}  // namespace spate::kernels
