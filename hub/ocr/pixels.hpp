#pragma once

#include <span>

#include "spate/hub/ocr/geometry.hpp"
#include "spate/hub/picture/picture.hpp"

// What the host does to pictures before the networks see them. The filters are those that PP-OCR is trained with.
namespace spate::hub::ocr {

/// Bilinear, with no smoothing when it shrinks. It rounds as OpenCV does, as one level can move a box by a pixel.
Picture resized(const Picture& picture, uint32_t width, uint32_t height);
/// With that many black rows above, and as many below.
Picture with_margins(const Picture& picture, uint32_t rows);
/// What the quad shows, made upright and of that size. It is bicubic, and repeats the picture's edges.
Picture cut_out(const Picture& picture, const Quad& quad, uint32_t width, uint32_t height);
/// By a quarter turn, anticlockwise.
Picture turned(const Picture& picture);
/// Writes planes of blue, green and red, from -1 to 1. Their rows are `row_length` apart.
void write_planes(const Picture& picture, size_t row_length, std::span<float> planes);

}  // namespace spate::hub::ocr
