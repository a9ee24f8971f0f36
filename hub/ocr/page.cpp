#include "spate/hub/ocr/page.hpp"

#include <algorithm>

#include <fmt/ranges.h>

#include "spate/compiler/base/fail.hpp"
#include "spate/hub/ocr/pixels.hpp"

namespace spate::hub::ocr {
namespace {

constexpr uint32_t kLongestPageSide = 2000;
constexpr uint32_t kShortestPageSide = 30;
constexpr uint32_t kFlattestPage = 8;
constexpr double kShortestDetectedSide = 736;
/// The detector halves a picture five times.
constexpr uint32_t kSideUnit = 32;
/// Tops that are nearer than this are on one row.
constexpr double kRowGap = 10;

uint32_t scaled_side(uint32_t side, double scale) {
  return kSideUnit * static_cast<uint32_t>(std::max(std::nearbyint(std::floor(side * scale) / kSideUnit), 1.0));
}

Picture within_bounds(const Picture& picture) {
  const auto [shorter, longer] = std::minmax(picture.width, picture.height);
  const double most = 1.0 * kLongestPageSide / longer;
  if (most >= 1 && shorter >= kShortestPageSide) return picture;
  const double scale = std::min(most, std::max(1.0 * kShortestPageSide / shorter, 1.0));
  return resized(picture, scaled_side(picture.width, scale), scaled_side(picture.height, scale));
}

graph::Array detector_input(const Picture& page) {
  double scale = std::max(kShortestDetectedSide / std::min(page.width, page.height), 1.0);
  while (int64_t{scaled_side(page.width, scale)} * scaled_side(page.height, scale) > kMostDetectedPixels) scale *= 0.98;
  const Picture seen = resized(page, scaled_side(page.width, scale), scaled_side(page.height, scale));
  graph::Array input{{1, 3, seen.height, seen.width}, std::vector<float>(seen.rgb.size())};
  write_planes(seen, seen.width, input.floats);
  return input;
}

void sort_for_reading(std::vector<Region>& lines) {
  std::ranges::stable_sort(lines, {}, [](const Region& line) { return line.box[0].y; });
  const auto starts_row = [](const Region& above, const Region& line) {
    return line.box[0].y - above.box[0].y >= kRowGap;
  };
  for (auto first = lines.begin(); first != lines.end();) {
    const auto end = std::ranges::next(std::adjacent_find(first, lines.end(), starts_row), 1, lines.end());
    std::ranges::stable_sort(std::exchange(first, end), end, {}, [](const Region& line) { return line.box[0].x; });
  }
}

}  // namespace

Page::Page(const Picture& picture)
    : original_size_{static_cast<float>(picture.width), static_cast<float>(picture.height)},
      picture_(within_bounds(picture)) {
  if (picture_.height > kShortestPageSide && picture_.width <= kFlattestPage * picture_.height) return;
  margin_ = ((2 * std::max(picture_.width / kFlattestPage, kShortestPageSide)) - picture_.height) / 2;
  picture_ = with_margins(picture_, margin_);
}

std::vector<Region> Page::find_lines(const Infer& detect) const {
  graph::Array input = detector_input(picture_);
  const graph::Shape wanted{1, 1, input.shape[2], input.shape[3]};
  const graph::Array odds = std::move(detect(std::move(input)).front());
  if (odds.shape != wanted || odds.floats.empty())
    fail("the detector gives the shape {}, and a text detector would give floats of {}", odds.shape, wanted);
  if (std::ranges::any_of(odds.floats, [](float one) { return std::isnan(one); }))
    fail("the detector gives NaN; its weights are damaged, or its numbers need the precision f32");

  const auto on_page = [](float at, int64_t seen, uint32_t size) {
    const auto whole = static_cast<float>(size);
    return std::clamp(std::nearbyint(at / static_cast<float>(seen) * whole), 0.0F, whole - 1);
  };
  std::vector<Region> lines = regions_of(odds.floats, static_cast<uint32_t>(wanted[3]));
  for (Region& line : lines) {
    for (Point& corner : line.box)
      corner = {on_page(corner.x, wanted[3], picture_.width), on_page(corner.y, wanted[2], picture_.height)};
    line.box = in_reading_order(line.box);
  }
  std::erase_if(lines, [](const Region& line) { return std::min(sides_of(line.box).x, sides_of(line.box).y) < 4; });
  sort_for_reading(lines);
  return lines;
}

Strip Page::line_in(const Quad& box) const {
  const auto width = static_cast<uint32_t>(std::max((box[1] - box[0]).length(), (box[2] - box[3]).length()));
  const auto height = static_cast<uint32_t>(std::max((box[3] - box[0]).length(), (box[2] - box[1]).length()));
  const auto cut = [=, this] { return cut_out(picture_, box, width, height); };
  if (2 * height >= 3 * width) return {1.0 * height / width, [cut] { return turned(cut()); }};
  return {1.0 * width / height, cut};
}

Quad Page::in_picture(Quad box) const {
  const auto scaled = [](double at, uint32_t size, float original) {
    return std::clamp(static_cast<float>(at * original / size), 0.0F, original);
  };
  for (Point& corner : box) {
    corner = {scaled(corner.x, picture_.width, original_size_.x),
              scaled(double{corner.y} - margin_, picture_.height - (2 * margin_), original_size_.y)};
  }
  return box;
}

}  // namespace spate::hub::ocr
