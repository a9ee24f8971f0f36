// Convolutions and matrix products. Pictures keep ONNX's axes, and lie in memory with their channels last.

#include <algorithm>
#include <cmath>
#include <ranges>

#include <fmt/ranges.h>

#include "spate/compiler/base/fail.hpp"
#include "spate/hub/graph/operator.hpp"
#include "spate/hub/graph/operators/windows.hpp"
#include "spate/kernels/graph/pixels.hpp"
#include "spate/kernels/linear/linear.hpp"

namespace spate::hub::graph {
namespace {

using kernels::PixelShape;

const Order kChannelsLast{0, 2, 3, 1};

/// What fusion has put after a product.
struct Ending {
  static Ending of(const Call& call) {
    Ending ending{.activation = call.node.formula, .residual_first = call.node.residual_first};
    if (call.has(kResidualInput)) ending.residual = call.floats(kResidualInput);
    return ending;
  }

  /// In steps of its own.
  Value after(Planner& planner, Value y) const {
    if (residual && residual_first) y = planner.map(Function::Add, {y, *residual});
    if (activation.function != Function::Identity) y = planner.map(activation, {y});
    return residual && !residual_first ? planner.map(Function::Add, {y, *residual}) : y;
  }

  Formula activation;
  std::optional<Value> residual;
  bool residual_first = false;
};

/// Each gives a view, and is called only once for constants.
struct Filters {
  std::function<Value()> weights;  ///< [group][down][across][input][output]
  std::function<Value()> bias;     ///< An element for each channel of the result.
};

Value packed(Planner& planner, const Value& numbers, const PixelShape& shape) {
  const size_t last = numbers.rank() - 1;
  Order order = row_major_order(numbers.rank());
  if (shape.is_depthwise()) std::ranges::rotate(order, order.begin() + 1);
  if (shape.is_depthwise() || shape.padded_outputs() == shape.outputs) return planner.dense(numbers, order);
  const Value zeros = Value::scalar(0).expanded(numbers.sliced(last, 0, shape.padded_outputs() - shape.outputs).shape);
  return planner.concat(std::array{numbers, zeros}, last, order);
}

/// Gives f16 numbers. Each weight takes on the rounding error of the one before it, so that a filter keeps its sum.
/// Else it would shift its channel wherever its inputs are alike, as on paper, and later layers enlarge such a shift.
Value rounded_by_filter(const Value& weights) {
  const Value filters = weights.permuted({0, 4, 3, 1, 2});
  const auto length = static_cast<size_t>(count_of(std::span(filters.shape).subspan(2)));
  std::vector<float> numbers = floats_of(filters);
  for (const std::span<float> filter : numbers | std::views::chunk(length)) {
    double error = 0;
    for (float& weight : filter) {
      const float rounded = Half::from(weight + error).value();
      if (weight == 0 || !std::isfinite(rounded)) continue;
      error += weight - double{rounded};
      weight = rounded;
    }
  }
  return Value::of(filters.shape, std::move(numbers)).permuted({0, 3, 4, 2, 1});
}

/// `x`, the residual and the result are [batch, channels, height, width].
Value convolved(const Call& call, const Value& input, const Filters& filters, const PixelShape& shape,
                const Ending& ending) {
  Planner& planner = call.planner;
  const Value x = planner.dense(input, kChannelsLast);
  const Value weights = call.prepare("weights", 1, [&] {
    const Value exact = filters.weights();
    const bool rounds = planner.precision() == Scalar::F16 && exact.is_known() && exact.count() <= kMostFolded;
    return packed(planner, rounds ? rounded_by_filter(exact) : exact, shape);
  });
  const auto make_bias = [&] {
    return planner.single(packed(planner, planner.reshape(filters.bias(), {shape.groups, shape.outputs}), shape));
  };
  // Its size follows the weights', which only a constant keeps from run to run.
  const Value bias = call.node.inputs[1].constant ? call.prepare("bias", kBiasInput, make_bias) : make_bias();
  Value y = Value::fresh(
      {x.shape[0], int64_t{shape.groups} * shape.outputs, shape.down.out_size, shape.across.out_size}, kChannelsLast);

  Values uses{y, x, weights, bias};
  if (ending.residual) uses.push_back(planner.dense(*ending.residual, kChannelsLast));
  planner.add(uses, [=](const Launch& launch, const Placement& at) {
    kernels::convolve_pixels(launch, {.x = at[x],
                                      .weights = at[weights],
                                      .bias = BufferOf<float>(at[bias]),
                                      .residual = ending.residual ? at[uses.back()] : Buffer(),
                                      .y = at[y],
                                      .shape = shape,
                                      .activation = ending.activation,
                                      .residual_first = ending.residual_first});
  });
  return y;
}

/// Lets `compute` take the node's ending, unless a residual has to broadcast. `shape` is the result's.
Value with_ending(const Call& call, const Shape& shape, const std::function<Value(Ending)>& compute) {
  const Ending ending = Ending::of(call);
  if (ending.residual && ending.residual->shape != shape) return ending.after(call.planner, compute({}));
  return compute(ending);
}

Value bias_of(const Call& call, int64_t channels) {
  if (!call.has(kBiasInput)) return Value::scalar(0).expanded({channels});
  const Value& bias = call.floats(kBiasInput);
  if (bias.shape != Shape{channels}) fail("its bias has the shape {}, and there are {} channels", bias.shape, channels);
  return bias;
}

kernels::WindowAxis axis_for_kernel(const Window& window, bool transposed) {
  const auto word = [](int64_t number) {
    if (std::abs(number) > INT32_MAX) fail("its windows span {} positions, which is too many", number);
    return static_cast<uint32_t>(number);
  };
  // A transposed convolution is a plain one, with its filter turned round, over inputs that are spread out.
  return {.size = word(window.size),
          .out_size = word(window.out_size),
          .taps = word(window.taps),
          .stride = transposed ? 1 : word(window.stride),
          .dilation = word(window.dilation),
          .padding = static_cast<int32_t>(word(transposed ? window.span() - 1 - window.before : window.before)),
          .spread = transposed ? word(window.stride) : 1};
}

/// Whether each input of a transposed convolution has a block of the result to itself.
bool makes_blocks(const Window& window) {
  return window.taps == window.stride && window.dilation == 1 && window.before == 0 &&
         window.out_size == window.size * window.stride;
}

/// That is a pointwise convolution with outputs for the whole block, which are then spread out.
Value convolved_to_blocks(const Call& call, const Value& x, const Value& weights, const Ending& ending) {
  Planner& planner = call.planner;
  const auto [batch, inputs, height, width] = std::array{x.shape[0], x.shape[1], x.shape[2], x.shape[3]};
  const auto [outputs, down, across] = std::array{weights.shape[1], weights.shape[2], weights.shape[3]};
  const int64_t block = down * across * outputs;
  const Filters filters{[&] { return planner.reshape(weights.permuted(kChannelsLast), {1, 1, 1, inputs, block}); },
                        [&] { return bias_of(call, outputs).expanded({down, across, outputs}); }};
  const auto whole = [](int64_t size) {
    return kernels::WindowAxis{static_cast<uint32_t>(size), static_cast<uint32_t>(size)};
  };
  const PixelShape shape{static_cast<uint32_t>(batch),
                         1,
                         static_cast<uint32_t>(inputs),
                         static_cast<uint32_t>(block),
                         whole(height),
                         whole(width)};
  const Value blocks = convolved(call, x, filters, shape, ending.residual ? Ending{} : ending);
  const Value y = Value::fresh({batch, outputs, height * down, width * across}, kChannelsLast);
  planner.copy(planner.reshape(blocks, {batch, down, across, outputs, height, width}).permuted({0, 3, 4, 1, 5, 2}),
               y.viewed_as({batch, outputs, height, down, width, across}).value());
  return ending.residual ? ending.after(planner, y) : y;
}

/// A line is a picture of one row.
Value as_picture(Planner& planner, const Value& value) {
  return value.rank() == 4 ? value : planner.reshape(value, {value.shape[0], value.shape[1], 1, value.shape[2]});
}

Values lower_convolution(const Call& call, bool transposed) {
  Planner& planner = call.planner;
  const Shape& input = call.floats(0).shape;
  const Shape& stored = call.floats(1).shape;
  if (input.size() != 3 && input.size() != 4) fail("it is supported on one or two axes, not on the shape {}", input);
  const int64_t groups = call.node.integer("group", 1);
  if (stored.size() != input.size() || count_of(stored) == 0 || groups < 1 || stored[0] % groups != 0 ||
      input[1] != (transposed ? stored[0] : stored[1] * groups)) {
    fail("weights of the shape {} in {} groups don't suit the shape {}", stored, groups, input);
  }
  const int64_t outputs = transposed ? stored[1] : stored[0] / groups;
  const Shape taps(stored.begin() + 2, stored.end());
  std::vector<Window> windows = (transposed ? transposed_windows_of : windows_of)(call.node, input, taps);
  Shape result{input[0], groups * outputs};
  for (const Window& window : windows) result.push_back(window.out_size);
  if (windows.size() == 1) windows.insert(windows.begin(), Window{});

  const Value x = as_picture(planner, call.floats(0));
  const Value weights = as_picture(planner, call.floats(1));
  const auto [down, across] = std::array{windows[0].taps, windows[1].taps};
  const auto filter_weights = [&] {
    const Value grouped = planner.reshape(weights, {groups, stored[0] / groups, stored[1], down, across});
    if (!transposed) return grouped.permuted({0, 3, 4, 2, 1});
    return grouped.sliced(3, down - 1, down, -1).sliced(4, across - 1, across, -1).permuted({0, 3, 4, 1, 2});
  };
  const PixelShape shape{.batch = static_cast<uint32_t>(input[0]),
                         .groups = static_cast<uint32_t>(groups),
                         .inputs = static_cast<uint32_t>(input[1] / groups),
                         .outputs = static_cast<uint32_t>(outputs),
                         .down = axis_for_kernel(windows[0], transposed),
                         .across = axis_for_kernel(windows[1], transposed)};
  // The choice rests on the node alone, as the weights are packed for it.
  const bool to_blocks =
      transposed && groups == 1 && !call.node.list("output_shape") && std::ranges::all_of(windows, makes_blocks);
  return {with_ending(call, result, [&](Ending ending) {
    if (ending.residual) ending.residual = as_picture(planner, *ending.residual);
    const Filters filters{filter_weights, [&] { return bias_of(call, result[1]); }};
    return planner.reshape(
        to_blocks ? convolved_to_blocks(call, x, weights, ending) : convolved(call, x, filters, shape, ending), result);
  })};
}

/// [..., k] by [k, n], as a pointwise convolution of a row of pixels.
Value dense_layer(const Call& call, const Value& a, const Shape& b, const Filters& filters, Ending ending) {
  Planner& planner = call.planner;
  if (a.rank() == 0 || a.shape.back() != b[0]) fail("the shapes {} and {} can't be multiplied", a.shape, b);
  Shape result = a.shape;
  result.back() = b[1];
  const int64_t rows = count_of(std::span(a.shape).first(a.rank() - 1));
  const auto as_pixels = [&](const Value& value) {
    return planner.reshape(value, {1, 1, rows, value.shape.back()}).permuted({0, 3, 1, 2});
  };
  const bool broadcasts = ending.residual && ending.residual->shape != result;
  if (ending.residual && !broadcasts) ending.residual = as_pixels(*ending.residual);
  const PixelShape shape{.inputs = static_cast<uint32_t>(b[0]),
                         .outputs = static_cast<uint32_t>(b[1]),
                         .across = {static_cast<uint32_t>(rows), static_cast<uint32_t>(rows)}};
  const Value pixels = convolved(call, as_pixels(a), filters, shape, broadcasts ? Ending{} : ending);
  const Value y = planner.reshape(pixels.permuted(kChannelsLast), result);
  return broadcasts ? ending.after(planner, y) : y;
}

/// As NumPy's matmul.
Value batched_product(Planner& planner, Value a, Value b) {
  const bool a_is_row = a.rank() == 1;
  const bool b_is_column = b.rank() == 1;
  if (a.rank() == 0 || b.rank() == 0 || a.shape.back() != b.shape[b_is_column ? 0 : b.rank() - 2])
    fail("the shapes {} and {} can't be multiplied", a.shape, b.shape);
  if (a_is_row) a = planner.reshape(a, {1, a.shape[0]});
  if (b_is_column) b = planner.reshape(b, {b.shape[0], 1});
  const auto [m, k, n] = std::array{a.shape[a.rank() - 2], a.shape.back(), b.shape.back()};
  const Shape batches = broadcast_shape({a.shape.begin(), a.shape.end() - 2}, {b.shape.begin(), b.shape.end() - 2});
  const auto stack_of = [&](const Shape& matrix) {
    Shape shape = batches;
    shape.append_range(matrix);
    return shape;
  };
  a = planner.row_major(a.expanded(stack_of({m, k})));
  b = planner.row_major(b.expanded(stack_of({k, n})));
  Shape kept;
  if (!a_is_row) kept.push_back(m);
  if (!b_is_column) kept.push_back(n);
  Value y = Value::fresh(stack_of(kept), row_major_order(batches.size() + kept.size()));
  const kernels::ProductShape shape{static_cast<uint32_t>(m), static_cast<uint32_t>(n), static_cast<uint32_t>(k),
                                    static_cast<uint32_t>(count_of(batches))};
  planner.add({y, a, b}, [=](const Launch& launch, const Placement& at) {
    kernels::matmul(launch, {.a = at[a], .b = at[b], .y = at[y], .shape = shape});
  });
  return y;
}

/// Fusion gives it a bias only where its second factor is a constant matrix.
Values lower_matmul(const Call& call) {
  const Value& b = call.floats(1);
  if (!b.is_known() || b.rank() != 2)
    return {Ending::of(call).after(call.planner, batched_product(call.planner, call.floats(0), b))};
  const Filters filters{[&] { return b.expanded({1, 1, 1, b.shape[0], b.shape[1]}); },
                        [&] { return bias_of(call, b.shape[1]); }};
  return {dense_layer(call, call.floats(0), b.shape, filters, Ending::of(call))};
}

Values lower_gemm(const Call& call) {
  Planner& planner = call.planner;
  const auto factor = [&](size_t index, std::string_view transposes) {
    const Value& matrix = call.floats(index);
    if (matrix.rank() != 2) fail("the shape {} isn't a matrix's", matrix.shape);
    return call.node.integer(transposes, 0) != 0 ? matrix.permuted({1, 0}) : matrix;
  };
  const auto scaled = [&](const Value& value, std::string_view by) {
    const float scale = call.node.number(by, 1);
    return scale == 1 ? value : planner.map(Function::Multiply, {value, Value::scalar(scale)});
  };
  const Value a = factor(0, "transA");
  const Value b = factor(1, "transB");
  const Value c = call.has(kBiasInput) ? call.floats(kBiasInput) : Value::scalar(0);
  if (c.rank() == 2 && c.shape[0] != 1) {
    const Value product = scaled(batched_product(planner, a, b), "alpha");
    const Value sum = planner.map(Function::Add, {product, scaled(c, "beta").expanded(product.shape)});
    return {Ending::of(call).after(planner, sum)};
  }
  const Filters filters{[&] { return scaled(b, "alpha").expanded({1, 1, 1, b.shape[0], b.shape[1]}); },
                        [&] { return scaled(c, "beta").expanded({1, b.shape[1]}); }};
  return {dense_layer(call, a, b.shape, filters, Ending::of(call))};
}

}  // namespace

std::vector<Operator> product_operators() {
  return {{"Conv", 3, [](const Call& call) { return lower_convolution(call, false); }},
          {"ConvTranspose", 3, [](const Call& call) { return lower_convolution(call, true); }},
          {"MatMul", 2, lower_matmul},
          {"Gemm", 3, lower_gemm}};
}

}  // namespace spate::hub::graph
