#include "spate/hub/layers/seeing/sheet.hpp"

#include <algorithm>

#include "spate/hub/layers/submitter.hpp"

namespace spate::hub::seeing {
namespace {

using kernels::Pixels;

Size sheet_size(const Tiling& tiling) {
  return {tiling.sizes.back().width, tiling.sizes.back().height + (tiling.overview ? tiling.tile.height : 0)};
}

/// A step to the size that the picture has already would change nothing.
std::vector<Size> distinct_sizes(const Picture& picture, const Tiling& tiling) {
  std::vector<Size> sizes;
  for (Size before{picture.width, picture.height}; const Size& size : tiling.sizes) {
    if (std::exchange(before, size) != size) sizes.push_back(size);
  }
  return sizes.empty() ? std::vector{tiling.sizes.back()} : sizes;
}

Pixels part_of(const Pixels& whole, uint32_t first_row, Size size) {
  const uint64_t first = uint64_t{first_row} * whole.stride;
  return {whole.words.slice(first, whole.words.size() - first), size.width, size.height, whole.stride};
}

/// Of a row of the picture, and of the same row once it is resized.
uint64_t row_bytes(const Picture& picture, Size to) { return (uint64_t{3} * picture.width) + (uint64_t{4} * to.width); }

/// Each resize goes across first and then down, and rounds to bytes in between.
class Resizer {
 public:
  Resizer(Device& device, const Registry& registry, Filter filter)
      : device_(device), work_(device, registry), filter_(filter) {}

  Pixels blank(Size size) { return {device_.allocate<uint32_t>(size.area()), size.width, size.height, size.width}; }

  void resize(const Pixels& x, const Pixels& y) {
    const Pixels between = x.width == y.width ? x : blank({y.width, x.height});
    if (x.width != y.width) along(axis(x.width, y.width), {.x = x, .y = between});
    along(axis(x.height, y.height), {.x = between, .y = y, .vertical = true});
  }

  void resize(const Picture& picture, const Pixels& y, uint64_t band_bytes) {
    const Axis across = axis(picture.width, y.width);
    const Axis down = axis(picture.height, y.height);
    const uint64_t most_rows = band_bytes / row_bytes(picture, {y.width, y.height});
    for (uint32_t first = 0, end = 0; first < y.height; first = end) {
      if (first > 0) finish();
      const uint32_t top = down.plan.first_input(first);
      for (++end; end < y.height && down.plan.end_input(end) - top <= most_rows;) ++end;
      const Pixels band = upload(picture, top, down.plan.end_input(end - 1) - top);
      const Pixels between = blank({y.width, band.height});
      along(across, {.x = band, .y = between});
      along(down, {.x = between,
                   .y = part_of(y, first, {y.width, end - first}),
                   .vertical = true,
                   .first_input = top,
                   .first_output = first});
    }
  }

  void finish() {
    work_.submit();
    work_.wait();
  }

 private:
  struct Axis {
    Resampling plan;
    BufferOf<int32_t> table;
  };

  Axis axis(uint32_t inputs, uint32_t outputs) {
    Axis made{Resampling::between(inputs, outputs, filter_)};
    made.table = device_.upload(made.plan.table);
    return made;
  }

  void along(const Axis& axis, kernels::ResampleArguments arguments) {
    arguments.table = axis.table;
    arguments.taps = axis.plan.taps;
    arguments.fraction_bits = axis.plan.fraction_bits;
    kernels::resample_pixels(work_.launch(), arguments);
  }

  Pixels upload(const Picture& picture, uint32_t top, uint32_t rows) {
    const size_t row = size_t{3} * picture.width;
    const auto bytes = std::as_bytes(std::span(picture.rgb)).subspan(top * row, rows * row);
    const size_t whole = bytes.size() / 4;
    const auto words = device_.allocate<uint32_t>(whole + 1);
    if (whole > 0) device_.write(words, bytes.first(4 * whole));
    if (bytes.size() > 4 * whole) {
      std::array<std::byte, 4> last{};
      std::ranges::copy(bytes.subspan(4 * whole), last.begin());
      device_.write(words.slice(whole, 1), last);
    }
    return {words, picture.width, rows, picture.width, true};
  }

  Device& device_;
  Submitter work_;
  Filter filter_;
};

}  // namespace

Pixels make_sheet(Device& device, const Registry& registry, const Picture& picture, const Tiling& tiling,
                  uint64_t band_bytes) {
  Resizer resizer(device, registry, tiling.filter);
  const Pixels sheet = resizer.blank(sheet_size(tiling));
  const std::vector<Size> sizes = distinct_sizes(picture, tiling);
  Pixels last;
  for (size_t i = 0; i < sizes.size(); ++i) {
    const Pixels next = i + 1 == sizes.size() ? part_of(sheet, 0, sizes[i]) : resizer.blank(sizes[i]);
    if (i == 0) {
      resizer.resize(picture, next, band_bytes);
    } else {
      resizer.resize(last, next);
    }
    last = next;
  }
  if (tiling.overview) resizer.resize(last, part_of(sheet, last.height, tiling.tile));
  resizer.finish();
  return sheet;
}

uint64_t sheet_bytes(const Picture& picture, const Tiling& tiling) {
  std::vector<Size> sizes = distinct_sizes(picture, tiling);
  const uint64_t row = row_bytes(picture, sizes[0]);
  const uint64_t least_rows = Resampling::taps_between(picture.height, sizes[0].height, tiling.filter);
  const uint64_t band = std::min<uint64_t>(std::max(kBandBytes / row, least_rows), picture.height) * row;
  const auto table = [&](uint32_t inputs, uint32_t outputs) {
    return uint64_t{outputs} * (Resampling::taps_between(inputs, outputs, tiling.filter) + 2);
  };
  uint64_t words = sheet_size(tiling).area() - sizes.back().area();
  if (tiling.overview) sizes.push_back(tiling.tile);
  Size before{picture.width, picture.height};
  for (size_t i = 0; i < sizes.size(); before = sizes[i++]) {
    words += sizes[i].area() + table(before.width, sizes[i].width) + table(before.height, sizes[i].height);
    if (i > 0) words += uint64_t{sizes[i].width} * before.height;
  }
  return band + (words * sizeof(uint32_t));
}

}  // namespace spate::hub::seeing
