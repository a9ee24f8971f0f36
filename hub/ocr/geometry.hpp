#pragma once

#include <array>
#include <cmath>
#include <vector>

namespace spate::hub::ocr {

/// In pixels, from the top left. PP-OCR cuts the corners of its rectangles down to whole pixels, so their rounding
/// errors move boxes. These are f32, as its own are, so that they move alike.
struct Point {
  Point operator+(Point other) const { return {x + other.x, y + other.y}; }
  Point operator-(Point other) const { return {x - other.x, y - other.y}; }
  Point operator*(float factor) const { return {x * factor, y * factor}; }
  auto operator<=>(const Point&) const = default;
  float dot(Point other) const { return (x * other.x) + (y * other.y); }
  float cross(Point other) const { return (x * other.y) - (y * other.x); }
  float length() const { return std::hypot(x, y); }

  float x = 0;
  float y = 0;
};

/// Clockwise from the top left.
using Quad = std::array<Point, 4>;

/// Any four corners as a Quad: the two that lie furthest left are its first and its last.
Quad in_reading_order(Quad corners);
/// The lengths of its top and its left side.
inline Point sides_of(const Quad& quad) { return {(quad[1] - quad[0]).length(), (quad[3] - quad[0]).length()}; }
/// The rectangle of least area, at any angle, round one point or more.
Quad smallest_rectangle(std::vector<Point> points);

}  // namespace spate::hub::ocr
