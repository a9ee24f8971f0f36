#include "spate/hub/ocr/regions.hpp"

#include <algorithm>
#include <numbers>

namespace spate::hub::ocr {
namespace {

constexpr float kLeastOdds = 0.3F;
constexpr float kLeastRegionScore = 0.5F;
/// The shorter side of a core, and of the box that it grows to.
constexpr double kThinnestCore = 3;
constexpr double kThinnestBox = 5;
/// Training shrinks a line by a margin in proportion to its area over its perimeter.
constexpr double kGrowth = 1.6;

/// The pixels that are likely enough, with those to their right and below.
class Cores {
 public:
  Cores(std::span<const float> odds, uint32_t width) : width_(width), marked_(odds.size()) {
    for (size_t at = 0; at < odds.size(); ++at) {
      if (!(odds[at] > kLeastOdds)) continue;
      const size_t right = at % width + 1 < width ? 1 : 0;
      const size_t below = at + width < odds.size() ? width : 0;
      for (const size_t step : {size_t{0}, right, below, below + right}) marked_[at + step] = 1;
    }
  }

  /// Removes a set of pixels that touch, by a side or a corner, and gives the ends of its rows. Empty after the last.
  std::vector<Point> take_next() {
    std::vector<Point> ends;
    next_ = std::find(marked_.begin() + next_, marked_.end(), 1) - marked_.begin();
    for (std::vector seeds{next_}; !seeds.empty();) {
      int64_t first = seeds.back();
      seeds.pop_back();
      if (!is_marked(first)) continue;
      const int64_t row = first / width_;
      const int64_t start = row * width_;
      int64_t last = first;
      while (first > start && is_marked(first - 1)) --first;
      while (last + 1 < start + width_ && is_marked(last + 1)) ++last;
      std::fill(marked_.begin() + first, marked_.begin() + last + 1, 0);
      for (const int64_t end : {first, last}) ends.emplace_back(end - start, row);
      for (int64_t at = std::max(first - 1, start); at <= std::min(last + 1, start + width_ - 1); ++at) {
        for (const int64_t neighbour : {at - width_, at + width_}) {
          if (is_marked(neighbour)) seeds.push_back(neighbour);
        }
      }
    }
    return ends;
  }

 private:
  bool is_marked(int64_t at) const { return at >= 0 && at < std::ssize(marked_) && marked_[at] != 0; }

  int64_t width_;
  std::vector<uint8_t> marked_;
  int64_t next_ = 0;
};

Quad on_pixels(Quad quad) {
  for (Point& corner : quad) corner = {std::trunc(corner.x), std::trunc(corner.y)};
  return quad;
}

/// Over the pixels that are in the quad, or on the line that draws it.
float mean_within(std::span<const float> odds, size_t width, const Quad& quad) {
  const auto range_of = [&](float Point::* axis, size_t size) {
    const auto [least, most] = std::ranges::minmax(quad, {}, axis);
    const auto inside = [&](double at) {
      return static_cast<size_t>(std::clamp(at, 0.0, static_cast<double>(size - 1)));
    };
    return std::pair(inside(least.*axis), inside(most.*axis));
  };
  const auto [left, right] = range_of(&Point::x, width);
  const auto [top, bottom] = range_of(&Point::y, odds.size() / width);
  double sum = 0;
  double count = 0;
  for (size_t y = top; y <= bottom; ++y) {
    for (size_t x = left; x <= right; ++x) {
      const Point pixel{static_cast<float>(x), static_cast<float>(y)};
      bool inside = true;
      for (size_t i = 0; i < quad.size() && inside; ++i) {
        const Point edge = quad[(i + 1) % quad.size()] - quad[i];
        inside = 2 * edge.cross(pixel - quad[i]) >= -std::max(std::abs(edge.x), std::abs(edge.y));
      }
      if (!inside) continue;
      sum += odds[(y * width) + x];
      ++count;
    }
  }
  return count == 0 ? 0 : static_cast<float>(sum / count);
}

/// Whole points at that distance from the quad: an arc round each corner, whose chords stray by a quarter of a pixel.
std::vector<Point> outline_round(const Quad& quad, double distance) {
  const double step = 2 * std::acos(1 - std::min(0.25 / distance, 0.25));
  const auto outward = [&](size_t side) {
    const Point edge = quad[(side + 1) % quad.size()] - quad[side % quad.size()];
    return std::atan2(double{-edge.x}, double{edge.y});
  };
  std::vector<Point> outline;
  for (size_t side = 0; side < quad.size(); ++side) {
    const auto add = [&](double angle) {
      const Point corner = quad[(side + 1) % quad.size()];
      outline.emplace_back(std::round(corner.x + (std::cos(angle) * distance)),
                           std::round(corner.y + (std::sin(angle) * distance)));
    };
    const double turn = std::remainder(outward(side + 1) - outward(side), 2 * std::numbers::pi);
    for (int64_t i = 0; i < std::max(std::lround(turn / step), 1L); ++i)
      add(outward(side) + (static_cast<double>(i) * step));
    add(outward(side + 1));
  }
  return outline;
}

}  // namespace

std::vector<Region> regions_of(std::span<const float> odds, uint32_t width) {
  std::vector<Region> regions;
  Cores cores(odds, width);
  for (std::vector<Point> ends = cores.take_next(); !ends.empty(); ends = cores.take_next()) {
    const Quad core = smallest_rectangle(ends);
    const Point sides = sides_of(core);
    if (std::min(sides.x, sides.y) < kThinnestCore) continue;
    const float score = mean_within(odds, width, on_pixels(core));
    if (!(score >= kLeastRegionScore)) continue;
    const double margin = kGrowth * sides.x * sides.y / (2 * (sides.x + sides.y));
    const Quad box = smallest_rectangle(outline_round(on_pixels(core), margin));
    if (std::min(sides_of(box).x, sides_of(box).y) >= kThinnestBox) regions.emplace_back(box, score);
  }
  return regions;
}

}  // namespace spate::hub::ocr
