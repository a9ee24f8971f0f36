#pragma once

#include "spate/hub/graph/value.hpp"
#include "spate/kernels/graph/elements.hpp"

// Arithmetic on the host, for what is known before a run: weights, shapes and indices.
namespace spate::hub::graph {

using kernels::Formula;
using kernels::Function;

/// A larger result is left to the device.
inline constexpr int64_t kMostFolded = int64_t{1} << 28;

/// Like Value::fresh, but known, and all zeros.
Value known_zeros(const Shape& shape, const Order& order, Element element);

/// y = formula(operands), which are known, and have y's shape and kind of element.
void fold(const Formula& formula, std::span<const Value> operands, const Value& y);

// In row-major order, converted if they are of the other kind. They throw an Error unless the value is known.
std::vector<float> floats_of(const Value& value);
std::vector<int64_t> integers_of(const Value& value);

}  // namespace spate::hub::graph
