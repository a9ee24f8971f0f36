#include "spate/kernels/graph/axes.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "spate/compiler/base/fail.hpp"
#include "spate/kernels/common/operand.hpp"

namespace spate::kernels {
namespace {

/// How many invocations share a result. Each gets a few elements, and a subgroup still reads neighbours.
uint32_t team_for_axis(const Launch& launch, uint32_t length, uint32_t inner) {
  if (launch.recorder.device().info().kind == DeviceKind::Cpu && inner > 1) return 1;
  return std::clamp(std::bit_floor(length / 8), 1U, inner == 1 ? 128U : 16U);
}

Buffer checked_axis(const OperandChecker& check, const Buffer& x, const AxisShape& shape) {
  check.sizes({{"outer", shape.outer}, {"length", shape.length}, {"inner", shape.inner}});
  return check.input("x", x, {shape.outer, shape.length, shape.inner}).buffer;
}

}  // namespace

void resample_axes(const Launch& launch, const ResampleAxesArguments& arguments) {
  const OperandChecker check("resample", launch);
  const ResampledAxis down = arguments.down;
  const ResampledAxis across = arguments.across;
  check.sizes({{"outer", arguments.outer}, {"inner", arguments.inner}});
  for (const ResampledAxis& axis : {down, across})
    check.sizes({{"a size", axis.size}, {"an output size", axis.out_size}, {"a count of taps", axis.taps}});
  if (arguments.reduction == Reduction::Smallest) fail("resample: it takes the sum or the largest");
  const uint64_t entries = (uint64_t{down.out_size} * down.taps) + (uint64_t{across.out_size} * across.taps);
  if (std::min(arguments.sources.size(), arguments.shares.size()) < entries) {
    fail("resample: there are {} sources and {} shares, and it needs {}", arguments.sources.size(),
         arguments.shares.size(), entries);
  }
  const auto extent = [&](std::string_view name, uint32_t ResampledAxis::* size) {
    check.indexable(name, {arguments.outer, down.*size, across.*size});
    return Extent{arguments.outer, down.*size * across.*size, arguments.inner};
  };
  const std::vector<Argument> named{{"x", check.input("x", arguments.x, extent("x", &ResampledAxis::size)).buffer},
                                    {"y", check.output("y", arguments.y, extent("y", &ResampledAxis::out_size)).buffer},
                                    {"sources", arguments.sources},
                                    {"shares", arguments.shares},
                                    {"outer", arguments.outer},
                                    {"inner", arguments.inner},
                                    {"size", std::array{across.size, down.size}},
                                    {"out_size", std::array{across.out_size, down.out_size}},
                                    {"taps", std::array{across.taps, down.taps}},
                                    {"reduction", static_cast<uint32_t>(arguments.reduction)},
                                    {"fill", arguments.fill}};
  spate::launch(launch, "graph", "resample", named);
}

void reduce_axis(const Launch& launch, const ReduceArguments& arguments) {
  const OperandChecker check("reduce", launch);
  const auto [outer, length, inner] = arguments.shape;
  const Buffer x = checked_axis(check, arguments.x, arguments.shape);
  check.sizes({{"part_length", arguments.part_length}});
  const uint32_t part_length = std::min(arguments.part_length, length);
  const auto parts = static_cast<uint32_t>(ceil_div(length, part_length));
  const std::vector<Argument> named{{"x", x},
                                    {"y", check.output("y", arguments.y, {outer, parts, inner}).buffer},
                                    {"outer", outer},
                                    {"length", length},
                                    {"inner", inner},
                                    {"team", team_for_axis(launch, part_length, inner)},
                                    {"part_length", part_length},
                                    {"reduction", static_cast<uint32_t>(arguments.reduction)},
                                    {"scale", arguments.scale}};
  spate::launch(launch, "graph", "reduce", named);
}

void locate_on_axis(const Launch& launch, const LocateArguments& arguments) {
  const OperandChecker check("locate", launch);
  const auto [outer, length, inner] = arguments.shape;
  const Buffer x = checked_axis(check, arguments.x, arguments.shape);
  const std::vector<Argument> named{{"x", x},
                                    {"y", arguments.y.slice(0, uint64_t{outer} * inner)},
                                    {"outer", outer},
                                    {"length", length},
                                    {"inner", inner},
                                    {"team", team_for_axis(launch, length, inner)},
                                    {"sign", arguments.smallest ? -1.0F : 1.0F},
                                    {"takes_last", arguments.takes_last ? 1U : 0U}};
  spate::launch(launch, "graph", "locate", named);
}

}  // namespace spate::kernels
