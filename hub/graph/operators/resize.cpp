// Resize. All its modes are worked out here, into a table for each axis that changes.

#include <algorithm>
#include <cmath>

#include <fmt/ranges.h>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/base/text.hpp"
#include "spate/hub/graph/operator.hpp"
#include "spate/hub/graph/operators/sampling.hpp"

namespace spate::hub::graph {
namespace {

struct ResizedAxis {
  size_t axis = 0;
  int64_t size = 0;
  int64_t out_size = 0;
  double scale = 1;
  /// The part that tf_crop_and_resize takes, from 0 to 1.
  double from = 0;
  double to = 1;
};

struct ResizeRules {
  /// Before version 11 there was only one way, whose rounding is ONNX Runtime's here.
  ResizeRules(const Node& node, int64_t opset)
      : mode(node.text("mode", "nearest")),
        transformation(node.text("coordinate_transformation_mode", opset < 11 ? "asymmetric" : "half_pixel")),
        rounding(node.text("nearest_mode", "round_prefer_floor")),
        rounds_by_scale(opset < 11),
        cubic(node.number("cubic_coeff_a", -0.75F)),
        antialias(node.integer("antialias", 0) != 0),
        excludes_outside(node.integer("exclude_outside", 0) != 0) {
    if (mode != "nearest" && mode != "linear" && mode != "cubic") fail("it has no mode {}", excerpt(mode));
  }

  bool crops() const { return transformation == "tf_crop_and_resize"; }

  /// A scale such as 0.6 is stored a little off. A quotient in doubles keeps that error, and rounds to another pixel.
  double unscaled(double at, double scale) const {
    return mode == "nearest" ? static_cast<float>(at) / static_cast<float>(scale) : at / scale;
  }

  double position(const ResizedAxis& axis, int64_t result) const {
    const auto at = static_cast<double>(result);
    const auto last = static_cast<double>(axis.size - 1);
    const double exact_size = axis.scale * (last + 1);
    const double centred = unscaled(at + 0.5, axis.scale) - 0.5;
    if (transformation == "asymmetric") return unscaled(at, axis.scale);
    if (transformation == "half_pixel") return centred;
    if (transformation == "pytorch_half_pixel") return axis.out_size > 1 ? centred : 0;
    if (transformation == "half_pixel_symmetric")
      return centred + ((exact_size - static_cast<double>(axis.out_size)) / axis.scale / 2);
    if (transformation == "align_corners") return axis.out_size > 1 ? at * last / (exact_size - 1) : 0;
    if (!crops()) fail("the coordinate_transformation_mode {} isn't supported", excerpt(transformation));
    return (axis.from + ((axis.to - axis.from) * (axis.out_size > 1 ? at / (exact_size - 1) : 0.5))) * last;
  }

  double nearest(double at, double scale) const {
    if (rounds_by_scale) return scale < 1 ? std::ceil(at) : std::floor(at);
    if (rounding == "round_prefer_floor") return std::ceil(at - 0.5);
    if (rounding == "round_prefer_ceil") return std::floor(at + 0.5);
    if (rounding != "floor" && rounding != "ceil") fail("it has no nearest_mode {}", excerpt(rounding));
    return rounding == "floor" ? std::floor(at) : std::ceil(at);
  }

  double weight(double distance) const {
    if (mode == "linear") return std::max(1 - distance, 0.0);
    if (distance <= 1) return ((((cubic + 2) * distance) - (cubic + 3)) * distance * distance) + 1;
    return distance < 2 ? cubic * (distance - 1) * (distance - 2) * (distance - 2) : 0;
  }

  std::string mode;
  std::string transformation;
  std::string rounding;
  bool rounds_by_scale;
  double cubic;
  bool antialias;
  bool excludes_outside;
};

AxisTable resize_table(const ResizeRules& rules, const ResizedAxis& axis) {
  const double squeeze = rules.antialias ? std::min(axis.scale, 1.0) : 1;
  const auto reach = static_cast<int64_t>(std::min(std::ceil((rules.mode == "cubic" ? 2 : 1) / squeeze), 0x1p31));
  AxisTable table(axis.axis, axis.out_size, rules.mode == "nearest" ? 1 : 2 * reach);
  const auto last = static_cast<double>(axis.size - 1);
  const auto inside = [&](double source) { return static_cast<int64_t>(std::clamp(source, 0.0, last)); };
  for (int64_t result = 0; result < axis.out_size; ++result) {
    const double at = rules.position(axis, result);
    if (!std::isfinite(at)) fail("its roi or its scales give the position {}", at);
    if (rules.crops() && (at < 0 || at > last)) {
      for (int64_t tap = 0; tap < table.taps; ++tap) table.add(AxisTable::kFill, tap == 0 ? 1 : 0);
    } else if (rules.mode == "nearest") {
      table.add(inside(rules.nearest(at, axis.scale)));
    } else {
      double total = 0;
      for (int64_t tap = 1 - reach; tap <= reach; ++tap) {
        const double source = std::floor(at) + static_cast<double>(tap);
        const bool counts = !rules.excludes_outside || (source >= 0 && source <= last);
        table.add(inside(source), counts ? rules.weight(std::abs(source - at) * squeeze) : 0);
        total += table.shares.back();
      }
      for (float& share : std::span(table.shares).last(table.taps)) share = static_cast<float>(share / total);
    }
  }
  return table;
}

int64_t resized_size(double size) {
  if (!(size >= 0 && size <= static_cast<double>(kMostElements))) fail("it would give an axis of {}", size);
  return static_cast<int64_t>(size);
}

void scale_to_sizes(const Node& node, const Shape& sizes, std::span<ResizedAxis> axes) {
  for (size_t i = 0; i < axes.size(); ++i) {
    axes[i].out_size = resized_size(static_cast<double>(sizes[i]));
    axes[i].scale = static_cast<double>(sizes[i]) / static_cast<double>(axes[i].size);
  }
  const std::string policy = node.text("keep_aspect_ratio_policy", "stretch");
  if (policy == "stretch") return;
  if (policy != "not_larger" && policy != "not_smaller") fail("it has no keep_aspect_ratio_policy {}", excerpt(policy));
  const auto [least, most] = std::ranges::minmax(axes, {}, &ResizedAxis::scale);
  for (ResizedAxis& axis : axes) {
    axis.scale = policy == "not_larger" ? least.scale : most.scale;
    axis.out_size = resized_size((axis.scale * static_cast<double>(axis.size)) + 0.5);
  }
}

std::vector<ResizedAxis> resized_axes(const Call& call, bool crops) {
  const Value& x = call.floats(0);
  if (x.rank() == 0 || x.count() == 0) fail("it isn't supported on the shape {}", x.shape);
  const Order all = row_major_order(x.rank());
  std::vector<ResizedAxis> axes;
  for (const int64_t listed : call.node.list("axes").value_or(Shape(all.begin(), all.end()))) {
    const size_t axis = axis_of(listed, x.rank());
    if (std::ranges::contains(axes, axis, &ResizedAxis::axis)) fail("it names axis {} twice", axis);
    axes.emplace_back(axis, x.shape[axis]);
  }
  const auto given = [&](size_t index) {
    return call.has(index) ? floats_of(call.floats(index)) : std::vector<float>();
  };
  const std::vector<float> scales = given(call.opset < 11 ? 1 : 2);
  const Shape sizes = call.has(3) ? call.integers(3) : Shape();
  if (axes.empty() || scales.empty() == sizes.empty() || scales.size() + sizes.size() != axes.size())
    fail("it needs scales or sizes for {} axes, and has the scales {} and the sizes {}", axes.size(), scales, sizes);
  if (scales.empty()) scale_to_sizes(call.node, sizes, axes);
  for (size_t i = 0; i < scales.size(); ++i) {
    axes[i].scale = scales[i];
    axes[i].out_size = resized_size(scales[i] * static_cast<float>(axes[i].size));
  }
  if (!crops) return axes;
  const std::vector<float> roi = given(1);
  if (roi.size() != 2 * axes.size()) fail("its roi {} doesn't suit {} axes", roi, axes.size());
  for (size_t i = 0; i < axes.size(); ++i) {
    axes[i].from = roi[i];
    axes[i].to = roi[axes.size() + i];
  }
  return axes;
}

Values lower_resize(const Call& call) {
  const ResizeRules rules(call.node, call.opset);
  std::vector<AxisTable> tables;
  for (const ResizedAxis& axis : resized_axes(call, rules.crops())) {
    if (axis.scale != 1 || axis.from != 0 || axis.to != 1) tables.push_back(resize_table(rules, axis));
  }
  return {sample(call.planner, call.floats(0), tables, kernels::Reduction::Sum,
                 call.node.number("extrapolation_value", 0))};
}

}  // namespace

std::vector<Operator> resize_operators() { return {{"Resize", 4, lower_resize, 1}}; }

}  // namespace spate::hub::graph
