#pragma once

#include <array>
#include <cstdint>

#include "spate/runtime/registry/registry.hpp"

// The operations of vision towers that the rest of the library lacks. A plain Buffer has the launch's dtype, which is
// f32 or f16. Widths are multiples of 4. See docs/library/vision.md.
namespace spate::kernels {

/// Rows of pixels, each a word with red in its lowest byte.
struct Pixels {
  BufferOf<uint32_t> words;
  uint32_t width = 0;
  uint32_t height = 0;
  uint32_t stride = 0;  ///< In pixels.
  bool packed = false;  ///< A pixel has three bytes instead. Only for the input of a resize.
};

struct ResampleArguments {
  Pixels x;
  Pixels y;
  bool vertical = false;
  /// For each output on the axis, `taps` + 2 numbers: its first input, how many it has, and their weights.
  BufferOf<int32_t> table;
  uint32_t taps = 0;
  uint32_t fraction_bits = 0;  ///< Of the weights.
  // Where x and y start on the axis, when they are bands of a picture.
  uint32_t first_input = 0;
  uint32_t first_output = 0;
};
/// One axis of a resize, in integers.
void resample_pixels(const Launch& launch, const ResampleArguments& arguments);

/// A tower's rows, which are [down][across][tiles]. In that order the heads of all tiles are evenly spaced, so that one
/// dispatch of attention takes them.
struct PatchGrid {
  uint32_t tiles = 1;
  uint32_t across = 0;
  uint32_t down = 0;

  uint32_t patches() const { return across * down; }
  uint32_t rows() const { return tiles * patches(); }
  auto operator<=>(const PatchGrid&) const = default;
};

struct CutPatchesArguments {
  Pixels sheet;  ///< Whole tiles, numbered row by row.
  uint32_t tile_width = 0;
  uint32_t tile_height = 0;
  uint32_t first_tile = 0;
  PatchGrid grid;
  uint32_t side = 0;  ///< Of a patch.
  std::array<float, 3> mean{};
  std::array<float, 3> deviation{};
  Buffer y;  ///< [rows, 3, side, side]
};
/// y = (each patch's bytes - mean) / deviation
void cut_patches(const Launch& launch, const CutPatchesArguments& arguments);

struct PlacePatchesArguments {
  BufferOf<float> table;  ///< [side, side, width]
  uint32_t side = 0;
  uint32_t width = 0;
  float scale = 1;
  PatchGrid grid;
  BufferOf<float> y;  ///< [rows, width]
};
/// y = scale · the table, stretched bilinearly so that its corners lie on the corner patches.
void place_patches(const Launch& launch, const PlacePatchesArguments& arguments);

struct TurnPatchesArguments {
  Buffer projected;             ///< [rows, q k v, heads, head_size]
  BufferOf<float> frequencies;  ///< [head_size / 4]
  uint32_t heads = 0;
  uint32_t head_size = 0;
  PatchGrid grid;
};
/// Rotary embedding on two axes, in place: half of a head's pairs turn by the place down, and half by that across.
void turn_patches(const Launch& launch, const TurnPatchesArguments& arguments);

struct MergePatchesArguments {
  Buffer x;  ///< [rows, width]
  Buffer y;  ///< [tiles, down / side, across / side, side, side, width]
  uint32_t side = 0;
  uint32_t width = 0;
  PatchGrid grid;
};
void merge_patches(const Launch& launch, const MergePatchesArguments& arguments);

}  // namespace spate::kernels
