#include "spate/hub/ocr/pixels.hpp"

#include <algorithm>

namespace spate::hub::ocr {
namespace {

Picture black_picture(uint32_t width, uint32_t height) {
  return {width, height, std::vector<uint8_t>(size_t{width} * height * 3)};
}

uint8_t level_of(float value) { return static_cast<uint8_t>(std::lrint(std::clamp(value, 0.0F, 255.0F))); }

/// The two pixels round a result's centre, with shares that add up to 2¹¹.
struct Between {
  Between(uint32_t result, uint32_t results, uint32_t size) {
    const auto at = static_cast<float>(((result + 0.5) * (1.0 * size / results)) - 0.5);
    const float before = std::floor(at);
    first = static_cast<size_t>(std::max(before, 0.0F));
    second = std::min<size_t>(static_cast<size_t>(before + 1), size - 1);
    first_share = std::lrint((1 - (at - before)) * 2048);
    second_share = std::lrint((at - before) * 2048);
  }

  size_t first = 0;
  size_t second = 0;
  int64_t first_share = 0;
  int64_t second_share = 0;
};

struct CubicTaps {
  CubicTaps(double position, uint32_t size) {
    constexpr double kSharpness = -0.75;
    // The quad may be so far from convex that its map has a pole.
    const double at = std::fmin(std::fmax(position, -2.0), size + 1.0);
    for (size_t i = 0; i < 4; ++i) {
      const double source = std::floor(at) + static_cast<double>(i) - 1;
      const double d = std::abs(source - at);
      sources.at(i) = static_cast<size_t>(std::clamp(source, 0.0, size - 1.0));
      shares.at(i) = static_cast<float>(d <= 1 ? ((((kSharpness + 2) * d) - (kSharpness + 3)) * d * d) + 1
                                               : kSharpness * (d - 1) * (d - 2) * (d - 2));
    }
  }

  std::array<size_t, 4> sources{};
  std::array<float, 4> shares{};
};

/// The projective map of the unit square onto a quad.
class Perspective {
 public:
  explicit Perspective(const Quad& quad) : origin_(quad[0]) {
    const Point skew = quad[0] - quad[1] + quad[2] - quad[3];
    const Point right = quad[1] - quad[2];
    const Point bottom = quad[3] - quad[2];
    if (const float area = right.cross(bottom); area != 0)
      depth_ = {skew.cross(bottom) / area, right.cross(skew) / area};
    across_ = (quad[1] * (1 + depth_.x)) - quad[0];
    down_ = (quad[3] * (1 + depth_.y)) - quad[0];
  }

  Point operator()(Point at) const {
    return (origin_ + (across_ * at.x) + (down_ * at.y)) * (1 / (depth_.dot(at) + 1));
  }

 private:
  Point origin_;
  Point across_;
  Point down_;
  Point depth_;
};

}  // namespace

Picture resized(const Picture& picture, uint32_t width, uint32_t height) {
  if (width == picture.width && height == picture.height) return picture;
  std::vector<Between> columns;
  columns.reserve(width);
  for (uint32_t x = 0; x < width; ++x) columns.emplace_back(x, width, picture.width);
  Picture result = black_picture(width, height);
  auto next = result.rgb.begin();
  for (uint32_t y = 0; y < height; ++y) {
    const Between rows(y, height, picture.height);
    for (const Between& column : columns) {
      for (size_t channel = 0; channel < 3; ++channel) {
        const auto quarters_from = [&](size_t row, int64_t share) {
          const auto level = [&](size_t x) { return picture.rgb[(((row * picture.width) + x) * 3) + channel]; };
          const int64_t across =
              (level(column.first) * column.first_share) + (level(column.second) * column.second_share);
          return (across >> 4) * share >> 16;
        };
        *next++ = static_cast<uint8_t>(
            (quarters_from(rows.first, rows.first_share) + quarters_from(rows.second, rows.second_share) + 2) / 4);
      }
    }
  }
  return result;
}

Picture with_margins(const Picture& picture, uint32_t rows) {
  Picture result = black_picture(picture.width, picture.height + (2 * rows));
  std::ranges::copy(picture.rgb, result.rgb.begin() + (int64_t{rows} * picture.width * 3));
  return result;
}

Picture cut_out(const Picture& picture, const Quad& quad, uint32_t width, uint32_t height) {
  const Perspective perspective(quad);
  Picture result = black_picture(width, height);
  auto next = result.rgb.begin();
  for (uint32_t y = 0; y < height; ++y) {
    for (uint32_t x = 0; x < width; ++x) {
      const Point at = perspective({static_cast<float>(1.0 * x / width), static_cast<float>(1.0 * y / height)});
      const CubicTaps across(at.x, picture.width);
      const CubicTaps down(at.y, picture.height);
      std::array<float, 3> sums{};
      for (size_t i = 0; i < 4; ++i) {
        for (size_t j = 0; j < 4; ++j) {
          const size_t source = ((down.sources[i] * picture.width) + across.sources[j]) * 3;
          for (size_t channel = 0; channel < 3; ++channel)
            sums[channel] += down.shares[i] * across.shares[j] * static_cast<float>(picture.rgb[source + channel]);
        }
      }
      next = std::ranges::transform(sums, next, level_of).out;
    }
  }
  return result;
}

Picture turned(const Picture& picture) {
  Picture result = black_picture(picture.height, picture.width);
  auto next = result.rgb.begin();
  for (size_t x = picture.width; x-- > 0;) {
    for (size_t y = 0; y < picture.height; ++y)
      next = std::copy_n(&picture.rgb[((y * picture.width) + x) * 3], 3, next);
  }
  return result;
}

void write_planes(const Picture& picture, size_t row_length, std::span<float> planes) {
  for (size_t plane = 0; plane < 3; ++plane) {
    for (size_t y = 0; y < picture.height; ++y) {
      const std::span row = planes.subspan(((plane * picture.height) + y) * row_length, picture.width);
      for (size_t x = 0; x < picture.width; ++x)
        row[x] = (static_cast<float>(picture.rgb[(((y * picture.width) + x) * 3) + 2 - plane]) / 127.5F) - 1;
    }
  }
}

}  // namespace spate::hub::ocr
