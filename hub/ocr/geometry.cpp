#include "spate/hub/ocr/geometry.hpp"

#include <algorithm>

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

/// A level top and a level bottom give one rectangle, but for its rounding. PP-OCR's is the bottom's.
std::vector<Point> edges_to_try(const std::vector<Point>& hull) {
  std::vector<Point> edges;
  for (size_t i = 0; i < hull.size() && hull.size() > 1; ++i) edges.push_back(hull[(i + 1) % hull.size()] - hull[i]);
  const auto is_level = [](Point edge) { return edge.y == 0; };
  if (std::ranges::count_if(edges, is_level) == 2) edges.erase(std::ranges::find_if(edges, is_level));
  return edges;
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
  float least = INFINITY;
  for (const Point edge : edges_to_try(hull)) {
    Point along = edge * static_cast<float>(1 / std::hypot(double{edge.x}, double{edge.y}));
    while (along.x <= 0 || along.y < 0) along = {-along.y, along.x};
    const Point across{-along.y, along.x};
    const auto [left, right] = std::ranges::minmax(hull, {}, [&](Point point) { return point.dot(along); });
    const auto [top, bottom] = std::ranges::minmax(hull, {}, [&](Point point) { return point.dot(across); });
    const Point sides{(right - left).dot(along), (bottom - top).dot(across)};
    if (sides.x * sides.y >= least) continue;
    least = sides.x * sides.y;
    const Point corner = ((along * left.dot(along)) + (across * top.dot(across))) * (1 / along.dot(along));
    const Point half_width = along * (sides.x / 2);
    const Point half_height = across * (sides.y / 2);
    const Point centre = corner + (half_width + half_height);
    best = {centre - half_width - half_height, centre + half_width - half_height, centre + half_width + half_height,
            centre - half_width + half_height};
  }
  return in_reading_order(best);
}

}  // namespace spate::hub::ocr
