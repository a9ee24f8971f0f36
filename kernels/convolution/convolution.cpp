#include "spate/kernels/convolution/convolution.hpp"

#include <array>

#include "convolution_kernels.hpp"
#include "spate/compiler/base/fail.hpp"
#include "spate/kernels/common/operand.hpp"

namespace spate::kernels {
namespace {

/// Positions wrap in 32 bits, and those before the input must not come round into it.
constexpr uint64_t kLongest = uint64_t{1} << 30;

uint32_t product(std::string_view what, uint64_t a, uint64_t b) {
  if (a * b > kLongest) fail("convolution: {} is {} x {}, over the limit of {}", what, a, b, kLongest);
  return static_cast<uint32_t>(a * b);
}

uint32_t out_size(std::string_view name, const ConvolutionAxis& axis, bool transposed) {
  if (axis.size == 0 || axis.taps == 0 || axis.stride == 0 || axis.dilation == 0) {
    fail("convolution: the {} has size {}, {} taps, stride {} and dilation {}, and none may be 0", name, axis.size,
         axis.taps, axis.stride, axis.dilation);
  }
  if (!transposed && axis.output_padding != 0)
    fail("convolution: the {} has output padding {}, which is for a transposed one", name, axis.output_padding);

  const uint64_t filter = product("a dilated filter", axis.taps - 1, axis.dilation) + 1;
  const uint64_t padding = uint64_t{axis.pad_before} + axis.pad_after;
  const uint64_t whole =
      transposed ? (uint64_t{axis.size - 1} * axis.stride) + filter + axis.output_padding : axis.size + padding;
  if (whole > kLongest) fail("convolution: the padded {} is {}, over the limit of {}", name, whole, kLongest);
  if (transposed) {
    if (padding >= whole) fail("convolution: padding of {} leaves nothing of a {} of {}", padding, name, whole);
    return static_cast<uint32_t>(whole - padding);
  }
  if (filter > whole) fail("convolution: the filter spans {}, but the padded {} is {}", filter, name, whole);
  return static_cast<uint32_t>(((whole - filter) / axis.stride) + 1);
}

/// Checks the arguments, and gives those of a launcher. The operations have the same parameters, in types of their own.
template <typename Launcher, typename Numbers = Buffer>
Launcher checked(const Launch& launch, const ConvolutionArguments& arguments) {
  const ConvolutionShape& shape = arguments.shape;
  if (shape.batch == 0) fail("convolution: the batch is empty");
  if (shape.groups == 0 || shape.in_channels == 0 || shape.out_channels == 0 || shape.in_channels % shape.groups != 0 ||
      shape.out_channels % shape.groups != 0) {
    fail("convolution: {} input and {} output channels can't be shared among {} groups", shape.in_channels,
         shape.out_channels, shape.groups);
  }
  const auto both = [&](uint32_t ConvolutionAxis::* member) {
    return std::array{shape.width.*member, shape.height.*member};
  };
  const std::array out{shape.out_width(), shape.out_height()};
  const uint32_t inputs = shape.in_channels / shape.groups;
  const uint32_t points = product("the input", shape.height.size, shape.width.size);
  const uint32_t out_points = product("the output", out[1], out[0]);
  const uint32_t taps = product("the filter", shape.height.taps, shape.width.taps);
  if (shape.transposed)
    product("channels by strides", shape.out_channels, product("the stride", shape.height.stride, shape.width.stride));

  const OperandChecker check("convolution", launch);
  return {.activation = uniform_of(arguments.activation),
          .slope = arguments.slope,
          .x = Numbers(check.input("x", arguments.x, {shape.batch, shape.in_channels, points}).buffer),
          .weights = Numbers(check.input("weights", arguments.weights, {shape.out_channels, inputs, taps}).buffer),
          .bias = Numbers(check.optional("bias", arguments.bias, shape.out_channels)),
          .y = Numbers(check.output("y", arguments.y, {shape.batch, shape.out_channels, out_points}).buffer),
          .size = both(&ConvolutionAxis::size),
          .out_size = out,
          .taps = both(&ConvolutionAxis::taps),
          .stride = both(&ConvolutionAxis::stride),
          .dilation = both(&ConvolutionAxis::dilation),
          .padding = both(&ConvolutionAxis::pad_before),
          .batch = shape.batch,
          .groups = shape.groups,
          .inputs = inputs,
          .outputs = shape.out_channels / shape.groups,
          .has_bias = arguments.bias ? 1U : 0U,
          .multiprocessors = workgroups_to_fill(launch.recorder.device().info())};
}

}  // namespace

uint32_t ConvolutionShape::out_height() const { return out_size("height", height, transposed); }
uint32_t ConvolutionShape::out_width() const { return out_size("width", width, transposed); }

void convolve(const Launch& launch, const ConvolutionArguments& arguments) {
  if (arguments.shape.transposed) {
    ml::transposed_convolution(launch, checked<ml::transposed_convolution_arguments>(launch, arguments));
  } else {
    ml::convolution(launch, checked<ml::convolution_arguments>(launch, arguments));
  }
}

void convolve_exactly(const Launch& launch, const ConvolutionArguments& arguments) {
  if (arguments.shape.transposed) fail("convolution: an exact one can't be transposed");
  if (arguments.activation != Activation::None) fail("convolution: an exact one has no activation");
  ml::exact_convolution(launch, checked<ml::exact_convolution_arguments, BufferOf<float>>(launch, arguments));
}

}  // namespace spate::kernels
