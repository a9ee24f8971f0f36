#include "spate/hub/graph/operators/windows.hpp"

#include <algorithm>

#include <fmt/ranges.h>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/base/text.hpp"

namespace spate::hub::graph {
namespace {

constexpr int64_t kMostWindowSetting = 1 << 24;

void check_settings(std::string_view name, const Shape& numbers, size_t count, int64_t least) {
  const auto is_sound = [&](int64_t number) { return number >= least && number <= kMostWindowSetting; };
  if (numbers.size() != count || !std::ranges::all_of(numbers, is_sound))
    fail("its {} {} must be {} numbers from {} to {}", name, numbers, count, least, kMostWindowSetting);
}

/// `least` is also the default.
Shape window_settings(const Node& node, std::string_view name, size_t count, int64_t least) {
  Shape numbers = node.list(name).value_or(Shape(count, least));
  check_settings(name, numbers, count, least);
  return numbers;
}

std::vector<Window> unsized_windows(const Node& node, const Shape& input, const Shape& taps) {
  if (input.size() < 3) fail("the shape {} has no axis after its channels", input);
  const size_t axes = input.size() - 2;
  check_settings("kernel_shape", taps, axes, 1);
  if (const Shape stated = node.list("kernel_shape").value_or(taps); stated != taps)
    fail("its kernel_shape is {}, but that of its weights is {}", stated, taps);
  const Shape strides = window_settings(node, "strides", axes, 1);
  const Shape dilations = window_settings(node, "dilations", axes, 1);
  const Shape pads = window_settings(node, "pads", 2 * axes, 0);
  std::vector<Window> windows;
  windows.reserve(axes);
  for (size_t i = 0; i < axes; ++i)
    windows.emplace_back(input[2 + i], 0, taps[i], strides[i], dilations[i], pads[i], pads[axes + i]);
  return windows;
}

std::string padding_rule(const Node& node) {
  std::string rule = node.text("auto_pad", "NOTSET");
  if (rule != "NOTSET" && rule != "VALID" && !(rule == "SAME_UPPER" || rule == "SAME_LOWER"))
    fail("it has no auto_pad {}", excerpt(rule));
  return rule;
}

void share_padding(Window& window, int64_t total, std::string_view rule) {
  window.before = rule == "SAME_UPPER" ? total / 2 : total - (total / 2);
  window.after = total - window.before;
}

}  // namespace

std::vector<Window> windows_of(const Node& node, const Shape& input, const Shape& taps) {
  std::vector<Window> windows = unsized_windows(node, input, taps);
  const std::string rule = padding_rule(node);
  for (Window& window : windows) {
    if (rule == "VALID") share_padding(window, 0, rule);
    if (rule.starts_with("SAME")) {
      const int64_t last_start = (window.size - 1) / window.stride * window.stride;
      share_padding(window, std::max<int64_t>(last_start + window.span() - window.size, 0), rule);
    }
    const bool rounds_up = node.integer("ceil_mode", 0) != 0;
    const int64_t room =
        window.before + window.size + window.after - window.span() + (rounds_up ? window.stride - 1 : 0);
    if (room < 0) fail("a window of {} doesn't fit the shape {} with its padding", window.span(), input);
    window.out_size = (room / window.stride) + 1;
    // No window starts in the padding at the end.
    if (rounds_up && (window.out_size - 1) * window.stride >= window.before + window.size) --window.out_size;
  }
  return windows;
}

std::vector<Window> transposed_windows_of(const Node& node, const Shape& input, const Shape& taps) {
  std::vector<Window> windows = unsized_windows(node, input, taps);
  const std::string rule = padding_rule(node);
  const Shape extra = window_settings(node, "output_padding", windows.size(), 0);
  const Shape wanted = window_settings(node, "output_shape", windows.size(), 1);
  for (size_t i = 0; i < windows.size(); ++i) {
    Window& window = windows[i];
    const int64_t whole = ((window.size - 1) * window.stride) + window.span() + extra[i];
    window.out_size = whole - window.before - window.after;
    if (node.list("output_shape") || rule.starts_with("SAME")) {
      window.out_size = node.list("output_shape") ? wanted[i] : window.size * window.stride;
      share_padding(window, std::max<int64_t>(whole - window.out_size, 0), rule);
    }
    if (window.out_size < 1) fail("its padding leaves nothing of an axis of {}", whole);
  }
  return windows;
}

}  // namespace spate::hub::graph
