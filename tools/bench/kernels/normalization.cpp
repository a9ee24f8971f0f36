#include "spate/kernels/normalization/normalization.hpp"

#include <cmath>

#include "frame/benchmark.hpp"

namespace spate::bench {
namespace {

double rounding(const Case& c) { return c.scalar() == Scalar::F32 ? 1e-4 : 1e-2; }

void prepare_softmax(Case& c) {
  const uint32_t rows = c.size("rows");
  const uint32_t columns = c.size("columns");
  const Tensor x = c.random(c.scalar(), uint64_t{rows} * columns, -4, 4);
  const Tensor y = c.output(c.scalar(), x.size());
  c.record = [=](const Launch& launch) {
    kernels::softmax(launch, {.x = x, .y = y, .rows = rows, .columns = columns});
  };
  const auto reference = [=](uint64_t i) {
    double sum = 0;
    for (uint32_t column = 0; column < columns; ++column) sum += std::exp(x[i - (i % columns) + column]);
    return std::exp(x[i]) / sum;
  };
  c.expect(y, reference, {.absolute = c.scalar() == Scalar::F16 ? 0x1p-24 : 0, .relative = rounding(c)});
}

double normalized(const Tensor& x, uint64_t i, uint32_t columns, bool centered) {
  double mean = 0;
  double squares = 0;
  for (uint32_t column = 0; column < columns; ++column) {
    const double number = x[i - (i % columns) + column];
    mean += centered ? number / columns : 0;
    squares += number * number / columns;
  }
  return (x[i] - mean) / std::sqrt(squares - (mean * mean) + kernels::NormArguments().epsilon);
}

enum class Norm : uint8_t { Layer, Rms, InstanceWithSnake };

void prepare_norm(Case& c, Norm norm) {
  const uint32_t rows = c.size("rows");
  const uint32_t columns = c.size("columns");
  const bool by_row = norm == Norm::InstanceWithSnake;
  const Tensor x = c.random(c.scalar(), uint64_t{rows} * columns, -1, 3);
  const Tensor y = c.output(c.scalar(), x.size());
  const Tensor gain = c.random(c.scalar(), by_row ? rows : columns);
  const Tensor bias = norm == Norm::Rms ? Tensor() : c.random(c.scalar(), gain.size());
  const Tensor alpha = by_row ? c.random(c.scalar(), rows, 0.5, 2) : Tensor();
  const kernels::NormArguments arguments{
      .x = x, .y = y, .rows = rows, .columns = columns, .gain = gain, .bias = bias, .snake_alpha = alpha};
  c.record = [=](const Launch& launch) {
    if (norm == Norm::Layer) kernels::layer_norm(launch, arguments);
    if (norm == Norm::Rms) kernels::rms_norm(launch, arguments);
    if (by_row) kernels::instance_norm(launch, arguments, rows);
  };
  const auto reference = [=](uint64_t i) {
    const uint64_t own = by_row ? i / columns : i % columns;
    const double value = (normalized(x, i, columns, norm != Norm::Rms) * gain[own]) + (bias ? bias[own] : 0);
    return by_row ? value + (std::pow(std::sin(alpha[own] * value), 2) / alpha[own]) : value;
  };
  c.expect(y, reference, {.absolute = 1e-5, .relative = rounding(c)});
}

std::vector<std::string> row_shapes() {
  return {"rows=32768 columns=1024", "rows=32768 columns=1027", "rows=1048576 columns=32", "rows=8192 columns=4096",
          "rows=2048 columns=16384", "rows=4 columns=128256",   "rows=1 columns=4096"};
}

const Registration kSoftmax(
    {.name = "softmax", .dtypes = {"f32", "f16"}, .shapes = row_shapes(), .prepare = prepare_softmax});
const Registration kLayerNorm({.name = "layer_norm",
                               .dtypes = {"f32", "f16"},
                               .shapes = row_shapes(),
                               .prepare = [](Case& c) { prepare_norm(c, Norm::Layer); }});
const Registration kRmsNorm({.name = "rms_norm",
                             .dtypes = {"f32", "bf16"},
                             .shapes = {"rows=8192 columns=4096", "rows=32768 columns=576"},
                             .prepare = [](Case& c) { prepare_norm(c, Norm::Rms); }});
const Registration kInstanceNorm({.name = "instance_norm_snake",
                                  .dtypes = {"f32", "f16"},
                                  .shapes = {"rows=128 columns=48000", "rows=128 columns=48001",
                                             "rows=512 columns=400"},
                                  .prepare = [](Case& c) { prepare_norm(c, Norm::InstanceWithSnake); }});

}  // namespace
}  // namespace spate::bench
