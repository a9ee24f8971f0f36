#include "spate/kernels/graph/pixels.hpp"

#include <array>

#include "spate/compiler/base/fail.hpp"
#include "spate/kernels/common/operand.hpp"

namespace spate::kernels {
namespace {

/// Positions wrap in 32 bits, and those before the input must not come round into it.
void check_window(const OperandChecker& check, const WindowAxis& axis) {
  check.sizes({{"a size", axis.size},
               {"an output size", axis.out_size},
               {"a count of taps", axis.taps},
               {"a stride", axis.stride},
               {"a dilation", axis.dilation},
               {"a spread", axis.spread}});
  const double reach = (1.0 * axis.out_size * axis.stride) + (1.0 * axis.taps * axis.dilation) +
                       (1.0 * axis.size * axis.spread) + std::abs(1.0 * axis.padding);
  if (reach > INT32_MAX) fail("{}: its windows span {} positions, over {}", check.operation(), reach, INT32_MAX);
}

bool is_pointwise(const WindowAxis& axis) {
  return axis.taps == 1 && axis.stride == 1 && axis.spread == 1 && axis.padding == 0 && axis.size == axis.out_size;
}

}  // namespace

void convolve_pixels(const Launch& launch, const PixelArguments& arguments) {
  PixelShape shape = arguments.shape;
  const bool depthwise = shape.is_depthwise();
  const OperandChecker check(depthwise ? "depthwise" : "pixel_convolution", launch);
  const OperandChecker check_f32(check.operation(), {launch.recorder, launch.registry, "f32"});
  check.sizes({{"batch", shape.batch}, {"groups", shape.groups}, {"inputs", shape.inputs}, {"outputs", shape.outputs}});
  check_window(check, shape.down);
  check_window(check, shape.across);
  if (arguments.activation.function > Function::HardSwish) fail("{}: its function is no activation", check.operation());
  const auto pixels_of = [&](std::string_view name, uint32_t WindowAxis::* size) {
    check.indexable(name, {shape.batch, shape.down.*size, shape.across.*size});
    return shape.batch * shape.down.*size * shape.across.*size;
  };
  const uint32_t pixels = pixels_of("y", &WindowAxis::out_size);
  const Extent input{pixels_of("x", &WindowAxis::size), shape.groups, shape.inputs};
  const Extent output{pixels, shape.groups, shape.outputs};
  const Extent bias{1, shape.groups, depthwise ? 1 : shape.padded_outputs()};
  check.indexable("weights", {shape.down.taps, shape.across.taps, shape.inputs});
  const Extent weights{shape.down.taps * shape.across.taps * shape.inputs, bias.rows, bias.columns};

  // As one long row, it fills every tile.
  if (is_pointwise(shape.down) && is_pointwise(shape.across)) {
    shape.batch = 1;
    shape.down = {};
    shape.across = {.size = pixels, .out_size = pixels};
  }
  const auto both = [&](auto member) {
    return std::array{static_cast<uint32_t>(shape.across.*member), static_cast<uint32_t>(shape.down.*member)};
  };
  std::vector<Argument> named{
      {"function", static_cast<uint32_t>(arguments.activation.function)},
      {"alpha", arguments.activation.alpha},
      {"beta", arguments.activation.beta},
      {"x", check.input("x", arguments.x, input).buffer},
      {"weights", check.input("weights", arguments.weights, weights).buffer},
      {"bias", check_f32.input("bias", arguments.bias, bias).buffer},
      {"residual", arguments.residual ? check.input("residual", arguments.residual, output).buffer : Buffer()},
      {"y", check.output("y", arguments.y, output).buffer},
      {"size", both(&WindowAxis::size)},
      {"out_size", both(&WindowAxis::out_size)},
      {"taps", both(&WindowAxis::taps)},
      {"stride", both(&WindowAxis::stride)},
      {"dilation", both(&WindowAxis::dilation)},
      {"padding", both(&WindowAxis::padding)},
      {"batch", shape.batch},
      {"residual_first", arguments.residual_first ? 1U : 0U}};
  if (depthwise) {
    named.push_back({"channels", shape.groups});
  } else {
    named.insert(named.end(), {{"spread", both(&WindowAxis::spread)},
                               {"groups", shape.groups},
                               {"inputs", shape.inputs},
                               {"outputs", shape.outputs},
                               {"pixels", pixels}});
  }
  spate::launch(launch, "graph", check.operation(), named);
}

}  // namespace spate::kernels
