#pragma once

#include <cstdint>

#include "spate/runtime/registry/registry.hpp"

// Operations along the middle axes of a tensor with no gaps. See docs/library/graph.md.
namespace spate::kernels {

/// Numbered as in axes.splash.
enum class Reduction : uint8_t { Sum, Largest, Smallest };

struct ResampledAxis {
  uint32_t size = 1;
  uint32_t out_size = 1;
  uint32_t taps = 1;
};

struct ResampleAxesArguments {
  Buffer x;  ///< [outer][down][across][inner]
  /// [down.out_size][down.taps], then the same across: positions in x. One past the end stands for `fill`.
  BufferOf<uint32_t> sources;
  BufferOf<float> shares;  ///< A weight for each of those.
  Buffer y;
  uint32_t outer = 1;
  ResampledAxis down;
  ResampledAxis across;
  uint32_t inner = 1;
  Reduction reduction = Reduction::Sum;  ///< Or Largest, which has no weights.
  float fill = 0;
};

/// Each result joins its sources down by its sources across: so it resizes, pools, pads and gathers.
void resample_axes(const Launch& launch, const ResampleAxesArguments& arguments);

/// [outer][length][inner]
struct AxisShape {
  uint32_t outer = 1;
  uint32_t length = 1;
  uint32_t inner = 1;
};

struct ReduceArguments {
  Buffer x;
  Buffer y;  ///< [outer][part][inner]
  AxisShape shape;
  uint32_t part_length = 1;
  Reduction reduction = Reduction::Sum;
  float scale = 1;
};

/// y = scale * the reduction, in f32, of each part of the axis.
void reduce_axis(const Launch& launch, const ReduceArguments& arguments);

struct LocateArguments {
  Buffer x;
  BufferOf<uint32_t> y;  ///< [outer][inner]
  AxisShape shape;
  bool smallest = false;
  bool takes_last = false;  ///< Of several that are equal.
};

/// y = where on the axis x is largest, or smallest.
void locate_on_axis(const Launch& launch, const LocateArguments& arguments);

}  // namespace spate::kernels
