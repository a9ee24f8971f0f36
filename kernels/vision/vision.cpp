#include "spate/kernels/vision/vision.hpp"

#include "spate/kernels/listening/detail/checks.hpp"
#include "vision_kernels.hpp"

namespace spate::kernels {
namespace {

/// Gives the words that the pixels reach.
BufferOf<uint32_t> words_of(std::string_view operation, std::string_view name, const Pixels& pixels) {
  if (pixels.width == 0 || pixels.height == 0 || pixels.stride < pixels.width) {
    fail("{}: {} is {} x {} pixels, with rows {} apart", operation, name, pixels.width, pixels.height, pixels.stride);
  }
  const uint64_t count = (uint64_t{pixels.height - 1} * pixels.stride) + pixels.width;
  const uint64_t words = pixels.packed ? ceil_div(3 * count, 4) : count;
  if (pixels.words.size() < words || count > UINT32_MAX / 4) {
    fail("{}: {} has {} words, and needs {}; kernels index 2^30", operation, name, pixels.words.size(), words);
  }
  return pixels.words.slice(0, words);
}

MixedChecker checker_of(std::string_view operation, const Launch& launch, const PatchGrid& grid) {
  const MixedChecker check(operation, launch);
  check.sizes({{"tiles", grid.tiles}, {"across", grid.across}, {"down", grid.down}});
  check.indexable("the grid", {grid.tiles, grid.down, grid.across});
  return check;
}

}  // namespace

void resample_pixels(const Launch& launch, const ResampleArguments& arguments) {
  const Pixels& x = arguments.x;
  const Pixels& y = arguments.y;
  if (y.packed || (arguments.vertical ? x.width != y.width : x.height != y.height)) {
    fail("resample_pixels: x is {} x {} and y is {} x {}; they must agree on the other axis, and y can't be packed",
         x.width, x.height, y.width, y.height);
  }
  const uint64_t entries = uint64_t{arguments.first_output} + (arguments.vertical ? y.height : y.width);
  if (arguments.table.size() < entries * (arguments.taps + 2)) {
    fail("resample_pixels: the table has {} numbers, too few for {} outputs of {} taps", arguments.table.size(),
         entries, arguments.taps);
  }
  if (arguments.fraction_bits == 0 || arguments.fraction_bits > 22)
    fail("resample_pixels: fraction_bits is {}, and must be from 1 to 22", arguments.fraction_bits);
  vision::resample_pixels({.recorder = launch.recorder, .registry = launch.registry, .variant = launch.variant},
                          {.x = words_of("resample_pixels", "x", x),
                           .table = arguments.table,
                           .y = words_of("resample_pixels", "y", y),
                           .width = y.width,
                           .height = y.height,
                           .x_stride = x.stride,
                           .y_stride = y.stride,
                           .packed = x.packed ? 1U : 0U,
                           .vertical = arguments.vertical ? 1U : 0U,
                           .taps = arguments.taps,
                           .fraction_bits = arguments.fraction_bits,
                           .first_input = arguments.first_input,
                           .first_output = arguments.first_output});
}

void cut_patches(const Launch& launch, const CutPatchesArguments& arguments) {
  const PatchGrid& grid = arguments.grid;
  const Pixels& sheet = arguments.sheet;
  const MixedChecker check = checker_of("cut_patches", launch, grid);
  check.multiple("the sheet's stride", sheet.stride, arguments.tile_width);
  check.multiple("the sheet's height", sheet.height, arguments.tile_height);
  const uint32_t tiles = sheet.stride / arguments.tile_width * (sheet.height / arguments.tile_height);
  if (sheet.packed || sheet.width != sheet.stride || uint64_t{arguments.first_tile} + grid.tiles > tiles ||
      uint64_t{grid.across} * arguments.side > arguments.tile_width ||
      uint64_t{grid.down} * arguments.side > arguments.tile_height) {
    fail("cut_patches: {} tiles from {} on, of {} x {} patches of {} pixels, aren't on a sheet of {} tiles of {} x {}",
         grid.tiles, arguments.first_tile, grid.across, grid.down, arguments.side, tiles, arguments.tile_width,
         arguments.tile_height);
  }
  vision::cut_patches(launch, {.tiles = grid.tiles,
                               .across = grid.across,
                               .down = grid.down,
                               .sheet = words_of("cut_patches", "the sheet", sheet),
                               .y = check.numbers("y", arguments.y, {grid.rows(), 3 * arguments.side, arguments.side}),
                               .sheet_stride = sheet.stride,
                               .tile_size = std::array{arguments.tile_width, arguments.tile_height},
                               .first_tile = arguments.first_tile,
                               .side = arguments.side,
                               .mean = arguments.mean,
                               .deviation = arguments.deviation});
}

void place_patches(const Launch& launch, const PlacePatchesArguments& arguments) {
  const auto& [table, side, width, scale, grid, y] = arguments;
  const MixedChecker check = checker_of("place_patches", launch, grid);
  check.sizes({{"side", side}});
  check.multiple("width", width, 4);
  vision::place_patches(launch, {.tiles = grid.tiles,
                                 .across = grid.across,
                                 .down = grid.down,
                                 .table = check.typed("table", table, {side, side, width}),
                                 .y = check.typed("y", y, {1, grid.rows(), width}),
                                 .side = side,
                                 .width = width,
                                 .scale = scale});
}

void turn_patches(const Launch& launch, const TurnPatchesArguments& arguments) {
  const auto& [projected, frequencies, heads, head_size, grid] = arguments;
  const MixedChecker check = checker_of("turn_patches", launch, grid);
  check.sizes({{"heads", heads}});
  check.multiple("head_size", head_size, 4);
  vision::turn_patches(launch, {.tiles = grid.tiles,
                                .across = grid.across,
                                .down = grid.down,
                                .projected = check.numbers("projected", projected, {grid.rows(), 3 * heads, head_size}),
                                .frequencies = check.typed("frequencies", frequencies, {.columns = head_size / 4}),
                                .heads = heads,
                                .head_size = head_size});
}

void merge_patches(const Launch& launch, const MergePatchesArguments& arguments) {
  const auto& [x, y, side, width, grid] = arguments;
  const MixedChecker check = checker_of("merge_patches", launch, grid);
  check.multiple("width", width, 4);
  check.multiple("across", grid.across, side);
  check.multiple("down", grid.down, side);
  vision::merge_patches(launch, {.tiles = grid.tiles,
                                 .across = grid.across,
                                 .down = grid.down,
                                 .x = check.numbers("x", x, {1, grid.rows(), width}),
                                 .y = check.numbers("y", y, {1, grid.rows(), width}),
                                 .side = side,
                                 .width = width});
}

}  // namespace spate::kernels
