#include "spate/hub/graph/folding.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include <fmt/ranges.h>

#include "spate/compiler/base/fail.hpp"

namespace spate::hub::graph {
namespace {

float folded(const Formula& formula, float a, float b, float c) {
  const auto gate = [&] { return std::clamp((a * formula.alpha) + formula.beta, 0.0F, 1.0F); };
  switch (formula.function) {
    case Function::Identity: return a;
    case Function::Relu: return std::fmax(a, 0.0F);
    case Function::LeakyRelu: return a < 0 ? a * formula.alpha : a;
    case Function::Gelu: return a * (1 + std::erf(a / std::numbers::sqrt2_v<float>)) / 2;
    case Function::GeluTanh: return a * (1 + std::tanh(0.7978845608F * (a + (0.044715F * a * a * a)))) / 2;
    case Function::Silu: return a / (1 + std::exp(-a));
    case Function::Sigmoid: return 1 / (1 + std::exp(-a));
    case Function::Tanh: return std::tanh(a);
    case Function::Clip: return std::fmin(std::fmax(a, formula.alpha), formula.beta);
    case Function::HardSigmoid: return gate();
    case Function::HardSwish: return a * gate();
    case Function::Absolute: return std::abs(a);
    case Function::Negate: return -a;
    case Function::Reciprocal: return 1 / a;
    case Function::SquareRoot: return std::sqrt(a);
    case Function::Exponential: return std::exp(a);
    case Function::Logarithm: return std::log(a);
    case Function::ErrorFunction: return std::erf(a);
    case Function::Floor: return std::floor(a);
    case Function::Ceiling: return std::ceil(a);
    case Function::Add: return a + b;
    case Function::Subtract: return a - b;
    case Function::Multiply: return a * b;
    case Function::Divide: return a / b;
    case Function::Power: return std::pow(a, b);
    case Function::Larger: return std::fmax(a, b);
    case Function::Smaller: return std::fmin(a, b);
    case Function::MultiplyAdd: return (a * b) + c;
  }
  bug("there is no function {}", static_cast<int>(formula.function));
}

/// It wraps.
int64_t folded(const Formula& formula, int64_t a, int64_t b, int64_t c) {
  const auto bits = [](int64_t number) { return static_cast<uint64_t>(number); };
  switch (formula.function) {
    case Function::Identity: return a;
    case Function::Absolute: return static_cast<int64_t>(a < 0 ? -bits(a) : bits(a));
    case Function::Negate: return static_cast<int64_t>(-bits(a));
    case Function::Add: return static_cast<int64_t>(bits(a) + bits(b));
    case Function::Subtract: return static_cast<int64_t>(bits(a) - bits(b));
    case Function::Multiply: return static_cast<int64_t>(bits(a) * bits(b));
    case Function::MultiplyAdd: return static_cast<int64_t>((bits(a) * bits(b)) + bits(c));
    case Function::Divide:
      if (b == 0) fail("it divides the integer {} by 0", a);
      return b == -1 ? static_cast<int64_t>(-bits(a)) : a / b;
    case Function::Larger: return std::max(a, b);
    case Function::Smaller: return std::min(a, b);
    default: fail("it isn't supported on integers");
  }
}

template <typename Number>
void fold_in(std::vector<Number> Storage::* numbers, const Formula& formula, std::span<const Value> operands,
             const Value& y) {
  // An operand that the function lacks repeats the last one.
  std::array<const Value*, 4> views{&y};
  std::array<Number*, 4> starts{};
  for (size_t i = 0; i < views.size(); ++i) {
    if (i > 0) views.at(i) = &operands[std::min(i, operands.size()) - 1];
    starts.at(i) = (views.at(i)->storage.get()->*numbers).data() + views.at(i)->start;
  }
  Order order = y.order();
  std::erase_if(order, [&](size_t axis) { return y.shape[axis] == 1; });
  const auto walk = [&](const auto& self, size_t depth, const std::array<Number*, 4>& at) -> void {
    const int64_t size = order.empty() ? 1 : y.shape[order[depth]];
    std::array<int64_t, 4> steps{};
    for (size_t j = 0; j < steps.size() && !order.empty(); ++j) steps[j] = views[j]->strides[order[depth]];
    for (int64_t i = 0; i < size; ++i) {
      const std::array here{at[0] + (i * steps[0]), at[1] + (i * steps[1]), at[2] + (i * steps[2]),
                            at[3] + (i * steps[3])};
      if (depth + 1 < order.size()) {
        self(self, depth + 1, here);
      } else {
        *here[0] = formula.function == Function::Identity ? *here[1] : folded(formula, *here[1], *here[2], *here[3]);
      }
    }
  };
  walk(walk, 0, starts);
}

Storage row_major_numbers(const Value& value) {
  if (!value.is_known()) fail("it needs to know a tensor before the run, and the device computes that one");
  const Value copy = known_zeros(value.shape, row_major_order(value.rank()), value.storage->element);
  fold({}, std::span(&value, 1), copy);
  return std::move(*copy.storage);
}

}  // namespace

Value known_zeros(const Shape& shape, const Order& order, Element element) {
  Value value = Value::fresh(shape, order, element);
  if (value.count() > kMostFolded) fail("a constant of the shape {} has over {} elements", shape, kMostFolded);
  value.storage->known = true;
  if (element == Element::Integer) {
    value.storage->integers.resize(value.count());
  } else {
    value.storage->floats.resize(value.count());
  }
  return value;
}

void fold(const Formula& formula, std::span<const Value> operands, const Value& y) {
  if (y.count() == 0) return;
  if (y.is_integer()) {
    fold_in(&Storage::integers, formula, operands, y);
  } else {
    fold_in(&Storage::floats, formula, operands, y);
  }
}

std::vector<float> floats_of(const Value& value) {
  Storage numbers = row_major_numbers(value);
  for (const int64_t integer : numbers.integers) numbers.floats.push_back(static_cast<float>(integer));
  return std::move(numbers.floats);
}

std::vector<int64_t> integers_of(const Value& value) {
  Storage numbers = row_major_numbers(value);
  for (const float number : numbers.floats) {
    if (!(std::abs(number) < 0x1p63F)) fail("{} can't become an integer", number);
    numbers.integers.push_back(static_cast<int64_t>(number));
  }
  return std::move(numbers.integers);
}

}  // namespace spate::hub::graph
