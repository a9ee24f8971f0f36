#include "spate/hub/ocr/geometry.hpp"

#include <algorithm>
#include <ranges>

namespace spate::hub::ocr {
namespace {

/// By Andrew's monotone chain.
std::vector<Point> convex_hull(std::vector<Point> points) {
  std::ranges::sort(points);
  points.erase(std::ranges::unique(points).begin(), points.end());
  if (points.size() < 3) return points;
  std::vector<Point> hull;
  for (int side = 0; side < 2; ++side) {
    const size_t kept = hull.size() + 1;
    for (const Point point : points) {
      while (hull.size() > kept && (hull.back() - hull[hull.size() - 2]).cross(point - hull.back()) <= 0)
        hull.pop_back();
      hull.push_back(point);
    }
    hull.pop_back();
    std::ranges::reverse(points);
  }
  return hull;
}

}  // namespace

Quad in_reading_order(Quad corners) {
  std::ranges::sort(corners);
  const auto [top_left, bottom_left] = std::ranges::minmax(corners[0], corners[1], {}, &Point::y);
  const auto [top_right, bottom_right] = std::ranges::minmax(corners[2], corners[3], {}, &Point::y);
  return {top_left, top_right, bottom_right, bottom_left};
}

/// One of its sides lies along an edge of the hull.
Quad smallest_rectangle(std::vector<Point> points) {
  const std::vector<Point> hull = convex_hull(std::move(points));
  Quad best{hull[0], hull[0], hull[0], hull[0]};
  double least = INFINITY;
  for (size_t i = 0; i < hull.size() && hull.size() > 1; ++i) {
    const Point edge = hull[(i + 1) % hull.size()] - hull[i];
    const Point along{edge.x / edge.length(), edge.y / edge.length()};
    const Point across{-along.y, along.x};
    const auto extent = [&](Point direction) {
      return std::ranges::minmax(hull | std::views::transform([&](Point point) { return point.dot(direction); }));
    };
    const auto [left, right] = extent(along);
    const auto [top, bottom] = extent(across);
    if ((right - left) * (bottom - top) >= least) continue;
    least = (right - left) * (bottom - top);
    best = {(along * left) + (across * top), (along * right) + (across * top), (along * right) + (across * bottom),
            (along * left) + (across * bottom)};
  }
  return in_reading_order(best);
}

}  // namespace spate::hub::ocr
