#include "spate/kernels/graph/elements.hpp"

#include <algorithm>
#include <array>

#include "spate/compiler/base/fail.hpp"
#include "spate/kernels/common/operand.hpp"

namespace spate::kernels {
namespace {

/// For a, b, c and y.
using MapPlaces = std::array<int64_t, 4>;

struct MapAxis {
  int64_t size = 1;
  MapPlaces steps{};
};

/// From the axis on which y is densest.
std::vector<MapAxis> joined_axes(std::span<const int64_t> shape, std::span<const Strided> operands, const Strided& y) {
  std::vector<MapAxis> axes;
  for (size_t i = 0; i < shape.size(); ++i) {
    if (shape[i] == 1) continue;
    MapAxis& axis = axes.emplace_back(shape[i]);
    for (size_t j = 0; j < operands.size(); ++j) axis.steps.at(j) = operands[j].strides[i];
    axis.steps[3] = y.strides[i];
  }
  std::ranges::sort(axes, {}, [](const MapAxis& axis) { return axis.steps[3]; });
  std::vector<MapAxis> joined;
  for (const MapAxis& axis : axes) {
    const auto continues = [&](int64_t before, int64_t step) { return before * joined.back().size == step; };
    if (!joined.empty() && std::ranges::equal(joined.back().steps, axis.steps, continues)) {
      joined.back().size *= axis.size;
    } else {
      joined.push_back(axis);
    }
  }
  if (joined.empty()) joined.emplace_back();
  return joined;
}

bool moves_in_quads(std::span<const MapAxis> axes, const MapPlaces& starts) {
  for (size_t i = 0; i < starts.size(); ++i) {
    if (axes[0].steps[i] == 0) continue;
    const auto is_aligned = [&](const MapAxis& axis) { return axis.steps[i] % 4 == 0; };
    if (axes[0].steps[i] != 1 || starts[i] % 4 != 0 || !std::ranges::all_of(axes.subspan(1), is_aligned)) return false;
  }
  return axes[0].size % 4 == 0;
}

std::array<uint32_t, 4> wrapped_places(const MapPlaces& places) {
  std::array<uint32_t, 4> words{};
  std::ranges::transform(places, words.begin(), [](int64_t place) { return static_cast<uint32_t>(place); });
  return words;
}

void check_reach(const OperandChecker& check, std::span<const int64_t> shape, const Strided& operand) {
  if (operand.strides.size() != shape.size())
    fail("map: an operand has {} strides for {} axes", operand.strides.size(), shape.size());
  int64_t first = operand.start;
  int64_t last = operand.start;
  for (size_t i = 0; i < shape.size(); ++i)
    (operand.strides[i] < 0 ? first : last) += operand.strides[i] * (shape[i] - 1);
  const auto held = static_cast<int64_t>(operand.buffer.bytes() / bytes_of(check.scalar()));
  if (first < 0 || last >= std::min<int64_t>(held, UINT32_MAX))
    fail("map: an operand has {} elements, and is taken from {} to {}", held, first, last);
}

}  // namespace

void map_elements(const Launch& launch, const Formula& formula, std::span<const int64_t> shape,
                  std::span<const Strided> operands, const Strided& y) {
  const OperandChecker check("map", launch);
  const size_t wanted = formula.function == Function::MultiplyAdd ? 3 : formula.function >= Function::Add ? 2 : 1;
  if (operands.size() != wanted) fail("map: the function takes {} operands, not {}", wanted, operands.size());
  int64_t count = 1;
  for (const int64_t size : shape) {
    if (size < 1 || size > INT32_MAX / count) fail("map: an axis of {} leaves no elements, or too many", size);
    count *= size;
  }
  MapPlaces starts{0, 0, 0, y.start};
  std::array<Buffer, 3> buffers;
  check_reach(check, shape, y);
  for (size_t i = 0; i < operands.size(); ++i) {
    check_reach(check, shape, operands[i]);
    starts.at(i) = operands[i].start;
    buffers.at(i) = operands[i].buffer;
  }

  std::vector<MapAxis> axes = joined_axes(shape, operands, y);
  const auto used = static_cast<uint32_t>(axes.size());
  if (used > kMostMapAxes) fail("map: the operands have {} separate axes, and may have {}", used, kMostMapAxes);
  axes.resize(kMostMapAxes);
  const std::vector<Argument> arguments{
      {"function", static_cast<uint32_t>(formula.function)},
      {"alpha", formula.alpha},
      {"beta", formula.beta},
      {"a", buffers[0]},
      {"b", buffers[1]},
      {"c", buffers[2]},
      {"y", y.buffer},
      {"starts", wrapped_places(starts)},
      {"steps0", wrapped_places(axes[0].steps)},
      {"steps1", wrapped_places(axes[1].steps)},
      {"steps2", wrapped_places(axes[2].steps)},
      {"steps3", wrapped_places(axes[3].steps)},
      {"steps4", wrapped_places(axes[4].steps)},
      {"steps5", wrapped_places(axes[5].steps)},
      {"sizes", wrapped_places({axes[1].size, axes[2].size, axes[3].size, axes[4].size})},
      {"inner", static_cast<uint32_t>(axes[0].size)},
      {"axes", used},
      {"count", static_cast<uint32_t>(count)},
      {"in_quads", moves_in_quads(axes, starts) ? 1U : 0U}};
  spate::launch(launch, "graph", "map", arguments);
}

void narrow_elements(const Launch& launch, const BufferOf<float>& x, const Buffer& y) {
  const auto count = static_cast<uint32_t>(x.size());
  const Buffer halves = OperandChecker("narrow", launch).output("y", y, {.columns = count}).buffer;
  spate::launch(launch, "graph", "narrow", std::vector<Argument>{{"x", x}, {"y", halves}, {"count", count}});
}

void widen_elements(const Launch& launch, const Buffer& x, const BufferOf<float>& y) {
  const auto count = static_cast<uint32_t>(y.size());
  const Buffer halves = OperandChecker("widen", launch).input("x", x, {.columns = count}).buffer;
  spate::launch(launch, "graph", "widen", std::vector<Argument>{{"x", halves}, {"y", y}, {"count", count}});
}

}  // namespace spate::kernels
