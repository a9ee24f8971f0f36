#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <vector>

namespace spate {

using Groups = std::array<uint32_t, 3>;

/// Packages store these numbers: add at the end.
enum class GridOp : uint8_t {
  Constant,
  Uniform,
  Add,
  Subtract,
  Multiply,
  Divide,
  Remainder,
  Min,
  Max,
  ShiftLeft,
  ShiftRight,
  And,
  Or,
  Xor,
  Equal,
  NotEqual,
  Less,
  LessEqual,
  Select,
};

struct GridStep {
  GridOp op = GridOp::Constant;
  /// Indices of earlier steps; for Uniform, the parameter and its component. Select has (condition, true, false).
  std::array<uint32_t, 3> operands{};
  int64_t constant = 0;

  bool operator==(const GridStep&) const = default;
};

using UniformReader = std::function<int64_t(uint32_t parameter, uint32_t component)>;

/// The value of every step, in 64 bits. Division is total, as in kernels.
std::vector<int64_t> evaluate_steps(const std::vector<GridStep>& steps, const UniformReader& uniform);
bool steps_depend_on(const std::vector<GridStep>& steps, uint32_t parameter);

/// Whether a kernel applies to a launch, as a formula over its integer uniforms.
struct Guard {
  std::vector<GridStep> steps;
  uint32_t result = 0;

  bool holds(const UniformReader& uniform) const { return evaluate_steps(steps, uniform).at(result) != 0; }
  bool operator==(const Guard&) const = default;
};

/// How many workgroups a launch needs, as a formula over its integer uniforms that the host evaluates in 64 bits.
struct Grid {
  std::vector<GridStep> steps;
  std::array<uint32_t, 3> results{};  ///< The steps that give x, y and z.

  /// Throws an Error when a size is negative or over 32 bits.
  Groups evaluate(const UniformReader& uniform) const;
  bool depends_on(uint32_t parameter) const { return steps_depend_on(steps, parameter); }
  bool operator==(const Grid&) const = default;
};

}  // namespace spate
