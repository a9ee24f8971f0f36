#include "spate/kernels/convolution/convolution.hpp"

#include <optional>

#include "frame/benchmark.hpp"

namespace spate::bench {
namespace {

using kernels::ConvolutionAxis;
using kernels::ConvolutionShape;

/// Unless `pad` is given, the output is as long as the input, apart from the stride.
ConvolutionAxis axis_of(const Case& c, std::string_view length, bool transposed) {
  ConvolutionAxis axis{c.size(length), c.size("taps"), c.size("stride", 1), c.size("dilation", 1)};
  const uint32_t spare = (axis.taps - 1) * axis.dilation;
  axis.pad_before = axis.pad_after = c.size("pad", (transposed ? spare + 1 - std::min(axis.stride, spare) : spare) / 2);
  return axis;
}

std::optional<uint64_t> source_of(const ConvolutionAxis& axis, int64_t at, int64_t tap, bool transposed) {
  const int64_t shift = (tap * axis.dilation) - axis.pad_before;
  if (transposed && (at - shift) % axis.stride != 0) return std::nullopt;
  const int64_t source = transposed ? (at - shift) / axis.stride : (at * axis.stride) + shift;
  return source >= 0 && source < axis.size ? std::optional<uint64_t>(source) : std::nullopt;
}

void prepare(Case& c, bool planar, bool transposed, decltype(kernels::convolve)* operation) {
  const ConvolutionShape s{.in_channels = c.size("in"),
                           .out_channels = c.size("out"),
                           .groups = c.size("groups", 1),
                           .height = planar ? axis_of(c, "height", transposed) : ConvolutionAxis{},
                           .width = axis_of(c, planar ? "width" : "steps", transposed),
                           .transposed = transposed};
  const uint64_t points = uint64_t{s.height.size} * s.width.size;
  const uint64_t out_points = uint64_t{s.out_height()} * s.out_width();
  const uint64_t taps = uint64_t{s.height.taps} * s.width.taps;
  const uint64_t inputs = s.in_channels / std::max(s.groups, 1U);
  const uint64_t outputs = s.out_channels / std::max(s.groups, 1U);
  const Tensor x = c.random(c.scalar(), s.in_channels * points);
  const Tensor weights = c.random(c.scalar(), s.out_channels * inputs * taps, -0.1, 0.1);
  const Tensor bias = c.random(c.scalar(), s.out_channels);
  const Tensor y = c.output(c.scalar(), s.out_channels * out_points);
  c.flops = 2 * static_cast<double>(s.out_channels * inputs * taps * (transposed ? points : out_points));
  c.record = [=](const Launch& launch) { operation(launch, {x, weights, bias, y, s}); };

  const auto reference = [=](uint64_t index) {
    const uint64_t out = index / out_points;
    const auto at = static_cast<int64_t>(index % out_points);
    double sum = bias[out];
    for (int64_t tap = 0; std::cmp_less(tap, taps); ++tap) {
      const auto row = source_of(s.height, at / s.out_width(), tap / s.width.taps, transposed);
      const auto column = source_of(s.width, at % s.out_width(), tap % s.width.taps, transposed);
      if (!row || !column) continue;
      for (uint64_t input = 0; input < inputs; ++input) {
        const uint64_t in = (out / outputs * inputs) + input;
        const uint64_t filter = transposed ? (in * outputs) + (out % outputs) : (out * inputs) + input;
        sum += weights[(filter * taps) + tap] * x[(in * points) + (*row * s.width.size) + *column];
      }
    }
    return sum;
  };
  c.expect(y, reference, {.absolute = 1e-4, .relative = c.scalar() == Scalar::F32 ? 1e-5 : 0x1p-8});
}

// Most shapes are layers of Kokoro, Whisper, FastConformer and PP-OCR.
const Registration kConv1d({
    .name = "conv1d",
    .dtypes = {"f32", "f16"},
    .shapes = {"in=128 out=128 taps=7 steps=48000", "in=256 out=256 taps=11 steps=8001 dilation=5",
               "in=131 out=125 taps=7 steps=47999", "in=1090 out=1024 taps=3 steps=401",
               "in=512 out=512 taps=5 steps=150", "in=128 out=22 taps=7 steps=48001",
               "in=768 out=768 taps=3 steps=3000 stride=2", "in=1024 out=1024 taps=9 steps=1500 groups=1024"},
    .prepare = [](Case& c) { prepare(c, /*planar=*/false, /*transposed=*/false, kernels::convolve); },
});
const Registration kExact({
    .name = "conv1d_exact",
    .dtypes = {"f32"},
    .shapes = {"in=128 out=128 taps=7 steps=48000", "in=1090 out=1024 taps=3 steps=401"},
    .prepare = [](Case& c) { prepare(c, /*planar=*/false, /*transposed=*/false, kernels::convolve_exactly); },
});
const Registration kTransposed({
    .name = "conv1d_transposed",
    .dtypes = {"f32", "f16"},
    .shapes = {"in=256 out=128 taps=12 steps=8000 stride=6", "in=512 out=256 taps=20 steps=800 stride=10"},
    .prepare = [](Case& c) { prepare(c, /*planar=*/false, /*transposed=*/true, kernels::convolve); },
});
const Registration kConv2d({
    .name = "conv2d",
    .dtypes = {"f32", "f16"},
    .shapes = {"in=256 out=256 taps=3 height=112 width=112", "in=96 out=24 taps=3 height=240 width=240",
               "in=3 out=16 taps=3 height=960 width=960 stride=2", "in=48 out=96 taps=1 height=120 width=120",
               "in=192 out=192 taps=5 height=60 width=60 groups=192"},
    .prepare = [](Case& c) { prepare(c, /*planar=*/true, /*transposed=*/false, kernels::convolve); },
});

}  // namespace
}  // namespace spate::bench
